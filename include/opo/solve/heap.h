/* A binary heap with the least key on top. The caller gives it room. */
#pragma once

#include <stdbool.h>

struct heap_entry {
    double key;
    int item;
    int rank; /* breaks ties, the least first */
};

static inline bool heap_precedes(struct heap_entry a, struct heap_entry b)
{
    return a.key < b.key || (a.key == b.key && a.rank < b.rank);
}

static inline void heap_push(struct heap_entry *heap, int *size, struct heap_entry entry)
{
    int at = (*size)++;
    for (; at > 0 && heap_precedes(entry, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static inline void heap_replace_top(struct heap_entry *heap, int size, struct heap_entry entry)
{
    int at = 0;
    for (int child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && heap_precedes(heap[child + 1], heap[child]);
        if (!heap_precedes(heap[child], entry))
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static inline struct heap_entry heap_pop(struct heap_entry *heap, int *size)
{
    const struct heap_entry top = heap[0];
    --*size;
    heap_replace_top(heap, *size, heap[*size]);
    return top;
}
