// The language of metric equations: Mesa's, in reverse Polish notation (docs/metric-sources.md).
#pragma once

#include "backend/metric_definition.h"

#include <span>

namespace nadir::backend {

/// A group's equations, compiled. They are evaluated for many rows at once, a step at a time.
class Equations {
public:
    /// Throws INVALID_ARGUMENT, with the group, the metric and the cause, if the definition is not sound.
    Equations(const GroupDefinition &group, zet_metric_group_calculation_type_t type);

    /// The value of an equation that names nothing but `constants`, such as a condition. Throws as above.
    static uint64_t evaluateConstant(std::string_view equation,
                                     const decltype(GroupDefinition::constants) &constants);
};

} // namespace nadir::backend
