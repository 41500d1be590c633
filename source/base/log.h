#pragma once

#include <cstdint>
#include <string_view>

namespace nadir {

enum class LogLevel : uint8_t { Off, Error, Warning, Info, Debug };

void setLogLevel(LogLevel level) noexcept;

/// Writes one line to standard error, if the level is enabled.
void log(LogLevel level, std::string_view message) noexcept;

} // namespace nadir
