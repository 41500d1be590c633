#pragma once

#include <string>

namespace nadir::cli {

/// Sets the environment so that Nadir shows only the device that `typed`, the value of --device, stands for.
/// Throws a CLI::ValidationError that lists the devices if it stands for none, or for several.
void selectDevice(const std::string &typed);

} // namespace nadir::cli
