#pragma once

#include "stream.h"

#include <vector>

namespace stand_in {

/// A graph whose nodes run one after another.
CUgraph makeChain(const std::vector<Work> &steps);

} // namespace stand_in
