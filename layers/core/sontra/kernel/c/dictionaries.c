#include "api/dictionaries.h"

#include "msgpack.h"

enum { TERM_BLOCK_ARRAYS = 6 };

// Consecutive keys of a block.
typedef struct {
    size_t first, count;
    bool has_key; // the first is the key itself, and has no suffix
} Found;

// Takes the block's head and all its keys. A key's suffixes follow it.
static Status find_keys(Bytes *block, size_t arrays, Bytes key, bool with_suffixes, Found *found) {
    Bytes rest = *block, text;
    uint64_t count;
    TRY(take_array(&rest, &count));
    REQUIRE(count >= arrays, MALFORMED);
    TRY(take_array(&rest, &count));
    *found = (Found){0};
    uint8_t last = key.size ? key.data[key.size - 1] : 0;
    for (size_t at = 0; at < count; at++) {
        TRY(take_string(&rest, &text));
        // Neighbours begin alike, so the key's last byte tells most of them from it.
        if (text.size < key.size ||
            (key.size && (text.data[key.size - 1] != last || memcmp(text.data, key.data, key.size) != 0)))
            continue;
        if (text.size > key.size && !(with_suffixes && text.data[key.size] == SUFFIX_MARK))
            continue;
        if (!found->count++)
            *found = (Found){at, 1, text.size == key.size};
    }
    *block = rest;
    return OK;
}

// Takes an array of numbers, and gives the one at `index` and the sum of those from `first` up to it.
static Status take_numbers(Bytes *block, size_t first, size_t index, uint64_t *before, uint64_t *own) {
    Bytes rest = *block;
    uint64_t count, number, sum = 0;
    TRY(take_array(&rest, &count));
    REQUIRE(index < count, OUT_OF_BOUNDS);
    for (size_t at = 0; at < count; at++) {
        TRY(take_number(&rest, &number));
        sum += at >= first && at < index ? number : 0;
        if (at == index)
            *own = number;
    }
    *before = sum;
    *block = rest;
    return OK;
}

// Takes the array of each group's first term, and gives the number and the first term of this term's group.
static Status take_groups(Bytes *rest, size_t term, size_t *group, size_t *first) {
    uint64_t count, number;
    TRY(take_array(rest, &count));
    *group = SIZE_MAX, *first = 0;
    for (size_t at = 0; at < count; at++) {
        TRY(take_number(rest, &number));
        if (number <= term)
            *group = at, *first = number;
    }
    return OK;
}

static Status take_spans(Bytes *rest, size_t group, TermSlice *slice) {
    uint64_t count, two, start, size;
    TRY(take_array(rest, &count));
    REQUIRE(group < count, OUT_OF_BOUNDS);
    for (size_t at = 0; at < count; at++) {
        TRY(take_array(rest, &two));
        REQUIRE(two == 2, MALFORMED);
        TRY(take_number(rest, &start));
        TRY(take_number(rest, &size));
        if (at == group)
            slice->block_start = start, slice->block_size = size;
    }
    return OK;
}

// `counts` follows the terms. The groups come after the counts, and say which of those to add up.
static Status read_entry(Bytes counts, size_t term, TermEntry *entry) {
    Bytes rest = counts;
    size_t group, first;
    TRY(take_numbers(&rest, term, term, &entry->postings.first, &entry->postings.count));
    TRY(take_numbers(&rest, term, term, &entry->positions.first, &entry->positions.count));
    TRY(take_groups(&rest, term, &group, &first));
    TRY(take_spans(&rest, group, &entry->postings));
    TRY(take_spans(&rest, group, &entry->positions));
    if (first == term)
        return OK;
    TRY(take_numbers(&counts, first, term, &entry->postings.first, &entry->postings.count));
    return take_numbers(&counts, first, term, &entry->positions.first, &entry->positions.count);
}

Status find_term(const uint8_t *block, size_t size, const uint8_t *term, size_t term_size, bool with_suffixes,
                 TermEntry *entries, size_t room, size_t *count) {
    Bytes rest = {block, size};
    Found found;
    TRY(find_keys(&rest, TERM_BLOCK_ARRAYS, (Bytes){term, term_size}, with_suffixes, &found));
    for (size_t at = 0; at < found.count && at < room; at++) {
        entries[at].has_suffix = at || !found.has_key;
        TRY(read_entry(rest, found.first + at, entries + at));
    }
    *count = found.count;
    return OK;
}

Status find_row(const uint8_t *block, size_t size, const uint8_t *key, size_t key_size, int64_t *numbers,
                size_t width) {
    Bytes rest = {block, size};
    Found found;
    TRY(find_keys(&rest, 1 + width, (Bytes){key, key_size}, false, &found));
    for (size_t at = 0; found.count && at < width; at++) {
        uint64_t before, own = 0;
        TRY(take_numbers(&rest, 0, found.first, &before, &own));
        REQUIRE(own <= INT64_MAX, MALFORMED);
        numbers[at] = (int64_t)own;
    }
    return OK;
}
