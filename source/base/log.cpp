#include "base/log.h"

#include <atomic>
#include <cstdio>

namespace nadir {
namespace {

std::atomic<LogLevel> enabledLevel{LogLevel::Warning};

} // namespace

void setLogLevel(LogLevel level) noexcept {
    enabledLevel = level;
}

void log(LogLevel level, std::string_view message) noexcept {
    if (level <= enabledLevel)
        std::fprintf(stderr, "nadir: %.*s\n", static_cast<int>(message.size()), message.data());
}

} // namespace nadir
