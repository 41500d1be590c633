// For the driver's own clients: the command and the profiler.
#pragma once

#include <level_zero/ze_api.h>

#include <vector>

namespace nadir {

/// Count, then fill, starting from copies of `blank`. Empty if the query fails.
template <class Item, class Owner>
std::vector<Item> listOf(ze_result_t (*query)(Owner, uint32_t *, Item *), Owner owner, Item blank = {}) {
    uint32_t count = 0;
    if (query(owner, &count, nullptr) != ZE_RESULT_SUCCESS || count == 0)
        return {};
    std::vector<Item> items(count, blank);
    items.resize(query(owner, &count, items.data()) == ZE_RESULT_SUCCESS ? count : 0);
    return items;
}

/// The same for drivers, which have no owner.
template <class Item>
std::vector<Item> listOf(ze_result_t (*query)(uint32_t *, Item *)) {
    using Query = decltype(query);
    return listOf<Item, Query>([](Query own, uint32_t *count, Item *items) { return own(count, items); },
                               query);
}

} // namespace nadir
