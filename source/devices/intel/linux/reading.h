// A card's files of one number each.
#pragma once

#include "devices/intel/linux/card.h"

#include <atomic>

namespace nadir::intel {

/// Throws DEVICE_IN_LOW_POWER_STATE: for what cannot be known without waking the card.
[[noreturn]] void failAsleep(const Card &card);

/// A setting or a counter: it cannot change while the card sleeps, so then its last value is its value.
class Reading {
public:
    /// Takes a first value, if there is one to be had. `path` may be empty.
    Reading(const Card &card, fs::path path);

    /// Whether the file was there.
    explicit operator bool() const { return exists_; }
    fs::path path() const { return renumbered(file_.path()); }

    int64_t get(bool asleep);
    /// `otherwise` if the file was not there.
    int64_t getOr(bool asleep, int64_t otherwise) { return exists_ ? get(asleep) : otherwise; }

    /// Takes a value as the constructor does.
    void refresh() noexcept;

private:
    static constexpr int64_t none = INT64_MIN;

    const Card &card_;
    os::Attribute file_;
    bool exists_;
    std::atomic<int64_t> last_{none};
};

struct Change {
    Reading *file;
    int64_t value;
};

/// Writes all of the changes, in order, or none of them.
void apply(std::span<const Change> changes);

} // namespace nadir::intel
