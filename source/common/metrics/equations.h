// The language of metric equations: Mesa's, in reverse Polish notation (docs/metric-sources.md).
#pragma once

#include "backend/metric_definition.h"

#include <array>
#include <span>

namespace nadir::backend {

/// A group's equations, compiled. They are evaluated for many rows at once, a step at a time.
class Equations {
public:
    static constexpr size_t batchRows = 64;
    /// Integers, or the bits of doubles.
    using Column = std::array<uint64_t, batchRows>;

    struct Input {
        ReportField field;
        uint32_t column;
    };

    /// Throws INVALID_ARGUMENT, with the group, the metric and the cause, if the definition is not sound.
    Equations(const GroupDefinition &group, zet_metric_group_calculation_type_t type);

    /// The value of an equation that names nothing but `constants`, such as a condition. Throws as above.
    static uint64_t evaluateConstant(std::string_view equation,
                                     const decltype(GroupDefinition::constants) &constants);

    size_t metricCount() const { return outputs_.size(); }
    /// The fields that the equations read, and where the caller puts their values.
    std::span<const Input> inputs() const { return inputs_; }
    /// The working space of one thread's evaluations.
    std::vector<Column> createColumns() const;
    /// Writes metricCount() values for each of the first `rows` rows.
    void evaluate(std::span<Column> columns, size_t rows, zet_typed_value_t *values) const;

private:
    class Compiler;
    using Function = void (*)(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *c,
                              size_t rows);

    struct Step {
        Function function;
        std::array<uint32_t, 3> operands;
        uint32_t column;
    };
    struct Output {
        uint32_t column;
        zet_value_type_t type;
    };

    uint32_t columnCount_ = 0;
    /// Each value's column.
    std::map<uint64_t, uint32_t> literals_;
    std::vector<Input> inputs_;
    std::vector<Step> steps_;
    std::vector<Output> outputs_;
};

} // namespace nadir::backend
