/* Samples in two steps. Following a block takes a tenth of a microsecond, so thousands are followed at a
 * time, and they measure the heap and its peak. Taking a stack costs a hundred times that, so few of them
 * have one, and those say whose the bytes are. */
#include "preload/heap/sampler.h"

#include "common/wire/heap.h"
#include "preload/heap/allocator.h"
#include "preload/heap/heap.h"
#include "preload/heap/report.h"
#include "preload/shim.h"

#include <sys/param.h>
#include <time.h>

enum {
    /* Stretches as parts of the peak or of the total, so far: as they are wanted, and at their longest. */
    BLOCKS_A_PEAK = 2048,
    FEWER_BLOCKS_A_PEAK = 512,
    LEAST_BLOCKS_A_PEAK = 128,
    LEAST_BLOCKS_A_TOTAL = 256,
    STACKS_A_TOTAL = 512,
    LEAST_STACKS_A_TOTAL = 40,
    LEAST_STACKS_A_PEAK = 64,
    /* A run of many processes needs few stacks from each. */
    STACKS_A_RUN = 4096,
    STACKS_A_RUNS_PEAK = 512,

    SHORTEST_BYTES = 64,
    SHORT_STACK_BYTES = 4 << 10,
    SHORT_GROWTH_BYTES = 16 << 10,
    HOT_BLOCK_BYTES = 1 << 20, /* for a tight loop over a small heap */

    /* The heap's size is reported as it moves by these parts of its peak: above that, and below. */
    RISES_A_PEAK = 128,
    MOVES_A_PEAK = 32,
    MOVE_GAP_NS = 1000000,

    BLOCK_GAP_NS = 40000,
    SCARCE_BLOCK_GAP_NS = 5000, /* where fewer would blur the peak */
    SMALL_HEAP_BYTES = 256 << 10,
    BLOCKS_A_CHARGE = 24,      /* since reading the clock costs more than following one */
    STACK_SHARE = 200,         /* of the thread's time */
    CROWDED_STACK_NS = 200000, /* what a stack is taken to cost while the launcher is behind */
    SAVINGS_NS = 150000000,
};

/* A followed block's value is its weight, with this if the launcher knows of it. */
#define REPORTED (UINT64_C(1) << 63)

__thread __attribute__((tls_model("initial-exec"))) struct heap_thread heap_thread;

static struct {
    _Atomic uint64_t total, live, peak, mapped_total;
    _Atomic uint64_t reported, reported_peak, rise_t;
} heap;

/* Time in which the thread sleeps, or waits for a CPU, buys no samples. */
static uint64_t thread_cpu_ns(void)
{
    struct timespec now = {0};
    SYSTEM_CALL(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t random_below(uint64_t limit)
{
    uint64_t mixed = heap_thread.random += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return (uint64_t)((unsigned __int128)(mixed ^ mixed >> 31) * limit >> 64);
}

/* Returns the bytes that an allocation stands for, which is 0 unless it holds a pick. */
static uint64_t pick(struct picker *picker, uint64_t size, uint64_t next_stretch)
{
    if (size >= MAX(picker->whole_from, next_stretch))
        return size;
    uint64_t weight = 0;
    for (uint64_t rest = size;;) {
        if (rest < picker->before) {
            picker->before -= rest;
            return weight;
        }
        rest -= picker->before;
        weight += picker->stretch;
        /* Whole stretches need no draw. */
        uint64_t covered = rest > picker->after ? (rest - picker->after) / next_stretch * next_stretch : 0;
        uint64_t place = 1 + random_below(next_stretch);
        weight += covered;
        *picker = (struct picker){picker->after + covered + place, next_stretch - place, next_stretch,
                                  picker->stretch + next_stretch};
    }
}

/* After a sample that is worth `price_ns` of the thread's time. */
static void pace_charge(struct pace *pace, uint64_t cpu_ns, uint64_t price_ns, uint64_t stretch)
{
    uint64_t spent_ns = MAX(pace->spent_ns, cpu_ns) + price_ns, most_ns = cpu_ns + SAVINGS_NS;
    pace->stretch = spent_ns > most_ns ? stretch + stretch / 2 + 1 : stretch - stretch / 4;
    pace->spent_ns = MIN(spent_ns, most_ns + price_ns);
}

static uint64_t between(uint64_t wanted, const struct pace *pace, uint64_t longest)
{
    return MAX(MIN(MAX(wanted, pace->stretch), longest), SHORTEST_BYTES);
}

static uint64_t block_stretch(void)
{
    uint64_t peak = heap.peak, asked = shim.settings.alloc_period_bytes;
    uint64_t longest =
        MIN(MAX(peak / LEAST_BLOCKS_A_PEAK, HOT_BLOCK_BYTES), heap.total / LEAST_BLOCKS_A_TOTAL);
    uint64_t stretch = between(peak / (blocks_are_many() ? FEWER_BLOCKS_A_PEAK : BLOCKS_A_PEAK),
                               &heap_thread.block_pace, longest);
    return asked ? MIN(stretch, asked / 4 + 1) : stretch;
}

static uint64_t stack_stretch(const struct channel_memory *shared, uint64_t total)
{
    uint64_t runs = shared->allocated_bytes / STACKS_A_RUN;
    uint64_t wanted = MIN(MAX(MAX(total / STACKS_A_TOTAL, runs), SHORT_STACK_BYTES), HEAP_USUAL_PERIOD_BYTES);
    return between(wanted, &heap_thread.stack_pace, MAX(total / LEAST_STACKS_A_TOTAL, runs));
}

/* However much is allocated and freed, what raises the peak is sampled finely enough to account for it. */
static uint64_t growth_stretch(const struct channel_memory *shared, uint64_t usual)
{
    uint64_t fine = MAX(heap.peak / LEAST_STACKS_A_PEAK, shared->peak_bytes / STACKS_A_RUNS_PEAK);
    return MIN(usual, MAX(fine, SHORT_GROWTH_BYTES));
}

static bool is_worth_reporting(uint64_t live)
{
    uint64_t reported = heap.reported, peak = heap.reported_peak;
    if (live > peak + peak / RISES_A_PEAK)
        return true;
    if (live <= reported)
        return reported - live > peak / MOVES_A_PEAK;
    uint64_t t = live - reported > peak / MOVES_A_PEAK ? system_now_ns() : 0;
    if (t < heap.rise_t + MOVE_GAP_NS)
        return false;
    heap.rise_t = t;
    return true;
}

static void report(struct heap_event *event, uint64_t stretch)
{
    event->grain = heap_thread.blocks.stretch;
    heap.reported = event->live;
    if (event->live > heap.reported_peak)
        heap.reported_peak = event->live;
    uint64_t began_ns = event->weight ? thread_cpu_ns() : 0;
    report_event(event);
    if (!event->weight)
        return;
    uint64_t cpu_ns = thread_cpu_ns(), cost_ns = event->crowded ? CROWDED_STACK_NS : cpu_ns - began_ns;
    pace_charge(&heap_thread.stack_pace, cpu_ns, cost_ns * STACK_SHARE, stretch);
}

static struct channel_memory *channel_if_sampling(void)
{
    struct channel_memory *shared = report_channel();
    if (shared && !heap_thread.random)
        heap_thread.random = system_now_ns() ^ (uintptr_t)&heap_thread << 16;
    return shared;
}

/* A block that was freed by some function with no stand-in is found out when its place is used again. */
static bool follow(const void *block, uint64_t value)
{
    if (sampler_may_follow(block))
        sampler_freeing(block);
    return blocks_add(block, value);
}

uint64_t sampler_weigh(size_t size)
{
    if (sampler_passes_over(size) || !channel_if_sampling())
        return 0;
    uint64_t stretch = block_stretch(), weight = pick(&heap_thread.blocks, size, stretch);
    if (!weight || ++heap_thread.blocks_picked % BLOCKS_A_CHARGE)
        return weight;
    bool are_scarce = heap.peak > SMALL_HEAP_BYTES && stretch > heap.peak / FEWER_BLOCKS_A_PEAK;
    uint64_t gap_ns = are_scarce ? SCARCE_BLOCK_GAP_NS : BLOCK_GAP_NS;
    pace_charge(&heap_thread.block_pace, thread_cpu_ns(), gap_ns * BLOCKS_A_CHARGE, stretch);
    return weight;
}

void sampler_allocated(const void *block, size_t size, uint64_t weight)
{
    struct channel_memory *shared = shim.shared;
    if (!shared || !weight || !block)
        return;
    uint64_t total = atomic_fetch_add(&heap.total, weight) + weight, asked = shim.settings.alloc_period_bytes;
    uint64_t stretch = asked ?: stack_stretch(shared, total);
    struct heap_event event = {.address = block, .size = size};
    if (heap.live + size > heap.peak && !asked)
        event.weight = pick(&heap_thread.growth_stacks, weight, growth_stretch(shared, stretch));
    else
        event.weight = pick(&heap_thread.stacks, weight, stretch);
    if (!follow(block, weight | (event.weight ? REPORTED : 0))) {
        event.address = NULL;
        shared->blocks_unfollowed++;
        weight = 0;
    }
    /* What else it stands for may have come and gone, as in a loop over a small heap. */
    event.live = atomic_fetch_add(&heap.live, weight) + MIN(size, weight);
    if (event.live > heap.peak)
        heap.peak = event.live;
    if (event.weight)
        report(&event, stretch);
    else if (is_worth_reporting(event.live))
        report(&(struct heap_event){.live = event.live}, 0);
}

uint64_t sampler_freeing(const void *block)
{
    uint64_t value = blocks_remove(block);
    if (!value || !shim.shared)
        return 0;
    uint64_t weight = value & ~REPORTED, live = atomic_fetch_sub(&heap.live, weight) - weight;
    if (value & REPORTED || is_worth_reporting(live))
        report(&(struct heap_event){.live = live, .freed = value & REPORTED ? block : NULL}, 0);
    return weight;
}

void sampler_kept(const void *block, uint64_t freed)
{
    if (freed && blocks_add(block, freed))
        heap.live += freed;
}

void sampler_mapped(const void *address, size_t size, const void *from, size_t from_size)
{
    struct channel_memory *shared = channel_if_sampling();
    if (!shared || (from && !heap.mapped_total))
        return;
    uint64_t total = atomic_fetch_add(&heap.mapped_total, size) + size;
    uint64_t stretch = shim.settings.alloc_period_bytes ?: stack_stretch(shared, total);
    report(&(struct heap_event){heap.live, from, from_size, address, size,
                                pick(&heap_thread.mapping_stacks, size, stretch), .mapped = true},
           stretch);
}

void sampler_unmapping(const void *address, size_t size)
{
    if (heap.mapped_total && size && shim.shared)
        report(&(struct heap_event){heap.live, address, size}, 0);
}

void heap_forked(void)
{
    blocks_clear();
    memset(&heap, 0, sizeof heap);
    heap_thread = (struct heap_thread){0};
    report_forked();
}
