/* Reads range lists in both formats: .debug_ranges, and .debug_rnglists since DWARF 5. */
#include "analyzer/dwarf/ranges.h"

struct range_list range_list_open(const struct debug_unit *unit, const struct debug_value *value)
{
    enum debug_section section = unit->version >= 5 ? DEBUG_RNGLISTS : DEBUG_RANGES;
    struct cursor bytes = unit->sections->bytes[section];
    uint64_t offset = value->number;
    if (value->form == DW_FORM_rnglistx) {
        struct cursor index = cursor_from(bytes, unit->rnglists_base + offset * unit->offset_bytes);
        offset = unit->rnglists_base + cursor_number(&index, unit->offset_bytes);
        bytes.failed = index.failed;
    } else if (unit->is_split && unit->version < 5) {
        offset += unit->rnglists_base;
    }
    cursor_skip(&bytes, offset);
    return (struct range_list){unit, section, bytes.at, bytes, unit->base_address};
}

/* Reads two addresses; false at the end of the list. A first one of all ones announces a new base. */
static bool read_pair(const struct debug_unit *unit, struct cursor *c, uint64_t *start, uint64_t *end,
                      bool *is_base)
{
    *start = cursor_number(c, unit->address_bytes);
    *end = cursor_number(c, unit->address_bytes);
    *is_base = *start == debug_unit_last_address(unit);
    return (*start || *end) && !c->failed;
}

static bool next_pair(struct range_list *list, uint64_t *start, uint64_t *end)
{
    for (bool is_base; read_pair(list->unit, &list->rest, start, end, &is_base); list->base = *end) {
        if (!is_base) {
            *start += list->base;
            *end += list->base;
            return true;
        }
    }
    return false;
}

static uint64_t read_address(struct range_list *list, bool indexed)
{
    return indexed ? debug_unit_address(list->unit, cursor_uleb(&list->rest))
                   : cursor_number(&list->rest, list->unit->address_bytes);
}

static bool next_tagged(struct range_list *list, uint64_t *start, uint64_t *end)
{
    for (uint64_t kind; (kind = cursor_number(&list->rest, 1)) != DW_RLE_end_of_list;) {
        bool indexed = kind < DW_RLE_offset_pair;
        switch (kind) {
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            list->base = read_address(list, indexed);
            break;
        case DW_RLE_offset_pair:
            *start = list->base + cursor_uleb(&list->rest);
            *end = list->base + cursor_uleb(&list->rest);
            return true;
        case DW_RLE_start_end:
        case DW_RLE_startx_endx:
            *start = read_address(list, indexed);
            *end = read_address(list, indexed);
            return true;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            *start = read_address(list, indexed);
            *end = *start + cursor_uleb(&list->rest);
            return true;
        default:
            cursor_fail(&list->rest);
        }
    }
    return false;
}

bool range_list_next(struct range_list *list, uint64_t *start, uint64_t *end)
{
    return list->section == DEBUG_RNGLISTS ? next_tagged(list, start, end) : next_pair(list, start, end);
}

struct cursor location_list_bytes(const struct debug_unit *unit, uint64_t offset)
{
    struct cursor list = cursor_from(unit->sections->bytes[DEBUG_LOC], offset);
    struct cursor rest = list;
    uint64_t start;
    uint64_t end;
    for (bool is_base; read_pair(unit, &rest, &start, &end, &is_base);)
        if (!is_base)
            cursor_skip(&rest, cursor_number(&rest, 2));
    return (struct cursor){list.at, rest.at, list.big_endian, rest.failed};
}
