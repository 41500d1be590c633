// What the kernel makes of each sysfs file, told by its name: permissions, moving values, checks on writes,
// and whether an access wakes the card.
#pragma once

#include "machine/machine.h"

namespace nadir::emulator {

void describePciFile(Node &node);
/// `name` is the file's key in Description::files or Description::managementFiles.
void describeCardFile(Machine &machine, Card &card, const std::string &name, Node &node);
/// The part of that which makes a file writable.
void describeSetting(Machine &machine, Card &card, const std::string &name, Node &node);

/// Throws as kstrtoul fails.
std::uint64_t parseOrRefuse(std::string_view text, std::uint64_t maximum = UINT64_MAX);
/// Shell patterns, in which * matches / too.
bool matches(const std::string &name, std::initializer_list<const char *> patterns);

} // namespace nadir::emulator
