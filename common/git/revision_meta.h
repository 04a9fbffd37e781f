/* What a run says of the revision that it was made in. */
#pragma once

#define TAG_COMMIT "commit" /* its full id */
/* In place of that, for a working tree with changes: the commit that it differs from, and a hash of its
 * files. */
#define TAG_PARENT "parent"
#define TAG_FILES "files"

#define META_GIT_SUBJECT "git.subject"
#define META_GIT_ROOT "git.root" /* the folder that held the revision's files */
#define META_GIT_DIFF "git.diff" /* a file with the diff from the base to the head */
#define GIT_DIFF_SUFFIX ".assay-diff"

/* As many digits of an id as messages show. */
enum { SHORT_ID_DIGITS = 10 };
