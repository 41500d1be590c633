// Times what a runtime does besides running kernels, through any interface. Each case checks its result.
//
// An interface is a class with the members that the cases call. Its commands run in order, and may still be
// running when a call returns. Its kernel adds 1 to a word for each work-item, in groups of `groupSize`.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace features {

inline constexpr uint32_t groupSize = 64;
inline constexpr uint32_t batch = 1000;
inline constexpr uint32_t hops = 100;

using Words = std::vector<uint32_t>;

/// A buffer is a square of words, and an image one of texels with four bytes.
template <class Api>
class Cases {
public:
    Cases(Api &api, std::string filter, const char *size, uint32_t side)
        : api_(api), filter_(std::move(filter)), size_(size), side_(side), words_(side * side) {
        std::iota(source_.begin(), source_.end(), 1);
        api_.write(first_, source_);
        api_.fill(second_, 0, words_);
        api_.finish();
    }

    void transfers() {
        if (time("write", [&] { api_.write(second_, source_); }))
            expect(second_, source_);
        if (time("read", [&] { api_.read(result_, first_); }))
            expect(source_);
        if (time("fill", [&] { api_.fill(second_, 0x01020304, words_); }))
            expect(second_, Words(words_, 0x01020304));
        if (time("copy", [&] { api_.copy(second_, first_, words_); }))
            expect(second_, source_);

        api_.fill(second_, 0, words_);
        if (time("region", [&] { api_.copyRegion(second_, first_, side_ / 2, side_, side_); })) {
            Words halves = source_;
            for (uint32_t i = 0; i < words_; ++i)
                halves[i] *= i % side_ < side_ / 2 ? 1 : 0;
            expect(second_, halves);
        }
    }

    void allocations() {
        time("allocate", [&] { api_.allocate(words_); });
        time("allocate_and_fill", [&] {
            const auto memory = api_.allocate(words_);
            api_.fill(memory, 0x01020304, words_);
            api_.finish();
        });
    }

    void images() {
        if constexpr (requires { api_.createImage(side_); }) {
            const auto image = api_.createImage(side_);
            api_.writeImage(image, side_, source_);
            time("image_write", [&] { api_.writeImage(image, side_, source_); });
            result_.assign(words_, 0);
            if (time("image_read", [&] { api_.readImage(result_, image, side_); }))
                expect(source_);
        }
    }

    void launches(uint32_t items) {
        api_.bind(second_, items);
        timeLaunches("launch", items, 1, [&] { api_.launch(); });
        timeLaunches("event", items, 1, [&] { api_.launchAndWaitForEvent(); });
        timeLaunches("two_queues", items, hops, [&] { api_.alternateQueues(); });
        const auto launchAll = [&] {
            for (uint32_t i = 0; i < batch; ++i)
                api_.launch();
        };
        timeLaunches("batch", items, batch, launchAll);
        if constexpr (requires { api_.record(launchAll); }) {
            if (auto graph = api_.record(launchAll))
                timeLaunches("graph", items, batch, [&] { api_.replay(*graph); });
        }
    }

private:
    using Memory = decltype(std::declval<Api>().allocate(0));

    /// Prints the median seconds for one of the `commands`, with the wait. Returns how often it made the
    /// call.
    template <class Call>
    uint32_t time(const std::string &name, const Call &call, uint32_t commands = 1) {
        using Clock = std::chrono::steady_clock;
        if (!name.starts_with(filter_))
            return 0;
        uint32_t calls = 0;
        std::vector<double> times;
        // The first round warms up.
        for (int round = 0; round < 2; ++round) {
            times.clear();
            for (const auto end = Clock::now() + std::chrono::milliseconds(100);
                 Clock::now() < end || times.size() < 5; ++calls) {
                const auto start = Clock::now();
                call();
                api_.finish();
                times.push_back(std::chrono::duration<double>(Clock::now() - start).count() / commands);
            }
        }
        std::ranges::sort(times);
        last_ = name + " " + size_;
        std::printf("%s\t%g\n", last_.c_str(), times[times.size() / 2]);
        return calls;
    }

    template <class Call>
    void timeLaunches(const char *name, uint32_t items, uint32_t count, const Call &call) {
        api_.fill(second_, 0, words_);
        api_.finish();
        if (const uint32_t calls = time(name, call, count); calls != 0) {
            Words sums(words_);
            std::fill_n(sums.begin(), items, calls * count);
            expect(second_, sums);
        }
    }

    void expect(const Memory &memory, const Words &expected) {
        api_.read(result_, memory);
        api_.finish();
        expect(expected);
    }

    void expect(const Words &expected) {
        if (result_ != expected)
            throw std::runtime_error("the result of " + last_ + " is wrong");
        result_.assign(words_, 0);
    }

    Api &api_;
    const std::string filter_;
    const char *const size_;
    const uint32_t side_;
    const uint32_t words_;
    Words source_ = Words(words_);
    Words result_ = Words(words_);
    const Memory first_ = api_.allocate(words_);
    const Memory second_ = api_.allocate(words_);
    std::string last_;
};

/// A program's main(). It prints a line for each case: its name, a tab, and seconds. An argument chooses the
/// cases whose names start with it.
template <class Api>
int run(int count, char **values) try {
    struct Size {
        const char *name;
        uint32_t side;
        uint32_t items;
    };
    Api api;
    for (const auto [name, side, items] : {Size{"small", 32, groupSize}, Size{"large", 4096, 1 << 16}}) {
        Cases cases(api, count > 1 ? values[1] : "", name, side);
        cases.transfers();
        cases.allocations();
        cases.images();
        cases.launches(items);
    }
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}

} // namespace features
