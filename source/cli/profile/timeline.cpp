#include "cli/profile/timeline.h"

#include "base/text.h"

#include <fmt/compile.h>

namespace nadir::cli {
namespace {

/// Viewers take a thread's id to be unique on the machine, and 0 for none. Linux's end at 2²².
uint32_t threadOf(uint32_t track) {
    return (1 << 22) + track;
}

} // namespace

Timeline::Timeline(std::ostream &stream, int64_t origin) : stream_(stream), origin_(origin) {
    stream_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
}

Timeline::~Timeline() {
    stream_ << "\n]}\n";
}

void Timeline::add(std::string_view event) {
    stream_ << std::exchange(separator_, ",") << '\n' << event;
}

void Timeline::nameProcess(uint32_t process, const std::string &name) {
    add(dump({{"ph", "M"}, {"name", "process_name"}, {"pid", process}, {"args", {{"name", name}}}}));
}

void Timeline::nameTrack(uint32_t process, uint32_t track, const std::string &name) {
    add(dump({{"ph", "M"},
              {"name", "thread_name"},
              {"pid", process},
              {"tid", threadOf(track)},
              {"args", {{"name", name}}}}));
}

std::string Timeline::labelOf(const std::string &name, const char *category) {
    return text(R"("name":{},"cat":"{}")", dump(name), category);
}

void Timeline::addRun(uint32_t process, uint32_t track, const std::string &label, int64_t start,
                      int64_t duration) {
    // There may be millions, and integers are formatted several times as fast as doubles.
    const int64_t time = std::max<int64_t>(start - origin_, 0);
    fmt::memory_buffer event;
    fmt::format_to(fmt::appender(event),
                   FMT_COMPILE(R"({{"ph":"X",{},"pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03}}})"), label,
                   process, threadOf(track), time / 1000, time % 1000, duration / 1000, duration % 1000);
    add({event.data(), event.size()});
}

void Timeline::addCount(uint32_t process, const std::string &name, int64_t time, double value) {
    add(dump({{"ph", "C"},
              {"name", name},
              {"pid", process},
              {"ts", static_cast<double>(time - origin_) / 1000},
              {"args", {{"value", value}}}}));
}

} // namespace nadir::cli
