#pragma once

namespace nadir::os {

/// A CPU's number is its processor group's times this, plus its place in the group.
inline constexpr unsigned cpusPerGroup = 64;

} // namespace nadir::os
