#pragma once

#include "cli/top/card.h"

namespace nadir::cli {

/// Draws live graphs on the terminal until the user leaves, or `count` samples are taken (0: no limit).
/// Returns false at once if the terminal is of a kind that cannot show them.
bool showScreen(std::vector<Card> &cards, std::chrono::milliseconds interval, uint64_t count);

} // namespace nadir::cli
