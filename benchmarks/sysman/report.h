// Prints what a getter answers as `key = value` lines.
#pragma once

#include "zello_common.h"

#include <level_zero/zes_api.h>

#include <cstring>
#include <type_traits>

namespace probe {

/// The path of a value, such as `gpu0/power[CARD]/energy/timestamp`.
struct Key {
    std::string text;

    Key operator/(const std::string &part) const { return {text + "/" + part}; }
    Key operator[](const std::string &label) const { return {text + "[" + label + "]"}; }
    Key operator[](size_t index) const { return (*this)[std::to_string(index)]; }
};

inline void show(const Key &key, const std::string &text) {
    std::cout << key.text << " = " << text << '\n';
}

template <class Number>
    requires std::is_arithmetic_v<Number>
void show(const Key &key, Number value) {
    std::cout << key.text << " = " << std::setprecision(12) << +value << '\n';
}

/// Addresses differ from run to run.
template <class Pointer>
    requires std::is_pointer_v<Pointer>
void show(const Key &, const Pointer &) {}

template <class Enumeration>
    requires std::is_enum_v<Enumeration>
void show(const Key &key, Enumeration value);

template <class Item, size_t Count>
void show(const Key &key, const Item (&items)[Count]) {
    if constexpr (std::is_same_v<Item, char>) {
        show(key, '"' + std::string(items, strnlen(items, Count)) + '"');
    } else if constexpr (std::is_arithmetic_v<Item>) {
        std::ostringstream text;
        for (const Item item : items) {
            if constexpr (sizeof(Item) == 1)
                text << std::hex << std::setfill('0') << std::setw(2) << +item;
            else
                text << (text.tellp() > 0 ? " " : "") << item;
        }
        show(key, text.str());
    } else {
        // Tables are mostly unused.
        static constexpr char unused[sizeof(Item)]{};
        for (size_t i = 0; i < Count; ++i)
            if (std::memcmp(static_cast<const void *>(&items[i]), unused, sizeof unused) != 0)
                show(key[i], items[i]);
    }
}

#include "printers.inc"

template <class Enumeration>
    requires std::is_enum_v<Enumeration>
void show(const Key &key, Enumeration value) {
    show(key, nameOf(value));
}

inline bool succeeded(const Key &key, ze_result_t result) {
    show(key, result);
    return result == ZE_RESULT_SUCCESS;
}

/// Shows the result of `getter(inputs..., &value)`, and then the value.
template <class Value, class Getter, class... Inputs>
bool get(const Key &key, Value value, Getter getter, Inputs... inputs) {
    if (!succeeded(key, getter(inputs..., &value)))
        return false;
    show(std::is_class_v<Value> ? key : key / "value", value);
    return true;
}

/// The first line stands for the whole item when another driver lacks it.
void showItem(const Key &key, const auto &item) {
    show(key, std::string("listed"));
    show(key, item);
}

/// Counts, then fills. Each item starts as `blank`. There are no items after a failure.
template <class Item, class Owner>
std::pair<ze_result_t, std::vector<Item>> tryEnumerate(ze_result_t (*getter)(Owner, uint32_t *, Item *),
                                                       Owner owner, Item blank = {}) {
    uint32_t count = 0;
    ze_result_t result = getter(owner, &count, nullptr);
    std::vector<Item> items(count, blank);
    if (result == ZE_RESULT_SUCCESS && count != 0)
        result = getter(owner, &count, items.data());
    items.resize(result == ZE_RESULT_SUCCESS ? count : 0);
    return {result, items};
}

template <class Item, class Owner>
void getList(const Key &key, Item blank, ze_result_t (*getter)(Owner, uint32_t *, Item *), Owner owner) {
    const auto [result, items] = tryEnumerate(getter, owner, blank);
    show(key, result);
    for (size_t i = 0; i < items.size(); ++i)
        showItem((key / "item")[i], items[i]);
}

/// Every core property query, on each Intel GPU and its sub-devices.
void showCoreProperties();
/// Every Sysman getter, on each Intel GPU. Nothing is set, cleared or reset.
void showSysmanGetters();

} // namespace probe
