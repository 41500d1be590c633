#pragma once

#include "cli/json.h"

#include <ostream>

namespace nadir::cli {

/// Writes the Trace Event Format, which Perfetto and chrome://tracing open, an event at a time.
class Timeline {
public:
    /// Times are nanoseconds, and are shown from `origin` on.
    Timeline(std::ostream &stream, int64_t origin);
    Timeline(const Timeline &) = delete;
    Timeline &operator=(const Timeline &) = delete;
    ~Timeline();

    void nameProcess(uint32_t process, const std::string &name);
    void nameTrack(uint32_t process, uint32_t track, const std::string &name);
    /// `label` is from labelOf().
    void addRun(uint32_t process, uint32_t track, const std::string &label, int64_t start, int64_t duration);
    void addCount(uint32_t process, const std::string &name, int64_t time, double value);

    static std::string labelOf(const std::string &name, const char *category);

private:
    void add(std::string_view event);

    std::ostream &stream_;
    const int64_t origin_;
    const char *separator_ = "";
};

} // namespace nadir::cli
