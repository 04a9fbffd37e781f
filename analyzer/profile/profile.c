/* The shares of a profile. builder.c makes one. */
#include "analyzer/profile/profile.h"

#include <math.h>

double profile_share(const struct profile *profile, struct tally part)
{
    return profile->stream.all.weight ? (double)part.weight / (double)profile->stream.all.weight : 0;
}

double profile_cpu_share(const struct profile *profile, struct tally part)
{
    const struct stream *stream = &profile->stream;
    double whole =
        (double)stream->all.weight + (stream->unsampled_ns == UNMEASURED ? 0 : (double)stream->unsampled_ns);
    return !stream_is_cpu_time(stream) ? NAN : whole > 0 ? (double)part.weight / whole : 0;
}
