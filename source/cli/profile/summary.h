// What a profile adds up to.
#pragma once

#include "cli/json.h"

#include <map>
#include <set>

namespace nadir::cli {

struct Summary {
    struct Times {
        uint64_t calls = 0;
        uint64_t untimed = 0;
        int64_t total = 0;
        int64_t shortest = INT64_MAX;
        int64_t longest = 0;
    };
    /// With no source lines, `file` is empty and `position` is an offset in the function.
    struct Spot {
        std::string function;
        std::string file;
        uint64_t position;
        auto operator<=>(const Spot &) const = default;
    };
    struct Counter {
        std::string device;
        std::string name;
        std::string unit;
        bool addsUp;
        /// Of one that does not add up, each value times its duration.
        double sum = 0;
        double duration = 0;
    };

    size_t processes = 0;
    std::map<std::string, Times> kernels;
    std::map<std::string, Times> transfers;
    std::map<Spot, double> samples;
    /// Each process has its own, as a GPU's counters show them all the same work.
    std::vector<std::pair<uint32_t, Counter>> counters;
    std::set<std::string> notes;
};

/// docs/profiling.md describes the fields, which scripts rely on. The longest times and most samples come
/// first.
Json toJson(const Summary &summary);
/// The first `rows` of each list of toJson()'s.
std::string toReport(const Json &summary, size_t rows);

} // namespace nadir::cli
