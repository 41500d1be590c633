#include "common/metrics/equations.h"

#include "base/error.h"
#include "common/metrics/equation_operators.h"

#include <cstring>

namespace nadir::backend {
namespace {

constexpr size_t maxEquationWords = 65536;
constexpr size_t maxGroupMetrics = 4096;
constexpr size_t maxGroupFields = 4096;
constexpr unsigned maxMetricNesting = 64;
constexpr uint32_t maxReportBytes = 4096;

template <class... Arguments>
[[noreturn]] void unsound(fmt::format_string<Arguments...> pattern, Arguments &&...arguments) {
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, pattern, std::forward<Arguments>(arguments)...);
}

/// Whether one load of 8 bytes inside the report finds the bits.
bool liesInReport(uint64_t offset, uint64_t width, uint64_t reportBytes) {
    return offset % 8 + width <= 64 && offset + width <= reportBytes * 8;
}

void checkLayout(const GroupDefinition &group) {
    if (group.reportBytes < 8 || group.reportBytes > maxReportBytes)
        unsound("its reports have {} bytes, not 8 to {}", group.reportBytes, maxReportBytes);
    if (group.fields.size() > maxGroupFields)
        unsound("it has more than {} fields", maxGroupFields);
    if (group.metrics.empty() || group.metrics.size() + group.hiddenMetrics.size() > maxGroupMetrics)
        unsound("it has no metrics, or more than {}", maxGroupMetrics);
    for (const ReportField &field : group.fields) {
        if (field.width == 0 || uint64_t{field.width} + field.highWidth > 64 ||
            !liesInReport(field.offset, field.width, group.reportBytes) ||
            !liesInReport(field.highOffset, field.highWidth, group.reportBytes))
            unsound("field {} {} is not a number of 1 to 64 bits inside the report", quote(field.bank),
                    field.index);
        if (field.use > ReportField::Use::Key)
            unsound("field {} {} has an unknown use", quote(field.bank), field.index);
    }
    if (group.rows > GroupDefinition::Rows::Sums)
        unsound("it has an unknown kind of rows");
    const auto keys = std::ranges::count(group.fields, ReportField::Use::Key, &ReportField::use);
    if (keys != (group.rows == GroupDefinition::Rows::Sums ? 1 : 0))
        unsound("it has {} key fields; sums need one, and intervals none", keys);
}

} // namespace

/// Every distinct value gets one column, however many equations compute it.
class Equations::Compiler {
public:
    Compiler(Equations &result, const GroupDefinition &group) : result_(result), group_(group) {
        for (const ReportField &field : group.fields)
            fields_.insert({{field.bank, field.index}, {&field, std::nullopt}});
        for (const auto *list : {&group.metrics, &group.hiddenMetrics})
            for (const MetricDefinition &metric : *list)
                metrics_.emplace(metric.name, &metric);
    }

    void addOutput(const MetricDefinition &metric, bool maximum) {
        const Value value =
            maximum && !metric.maxEquation.empty() ? compile(metric, metric.maxEquation) : valueOf(metric);
        result_.outputs_.push_back({value.column, metric.resultType});
    }

    /// A product that only a division needed is computed by that.
    void dropUnusedSteps() {
        std::vector<bool> used(result_.columnCount_);
        for (const Output &output : result_.outputs_)
            used[output.column] = true;
        for (auto step = result_.steps_.rbegin(); step != result_.steps_.rend(); ++step)
            for (const uint32_t operand : step->operands)
                used[operand] = used[operand] || used[step->column];
        std::erase_if(result_.steps_, [&](const Step &step) { return !used[step.column]; });
    }

    /// The metric whose equation was being read when an Error was thrown.
    const MetricDefinition *current() const { return open_.empty() ? nullptr : open_.back(); }

private:
    struct Value {
        uint32_t column;
        bool real;
    };
    struct Field {
        const ReportField *field;
        std::optional<uint32_t> column;
    };

    Value valueOf(const MetricDefinition &metric) {
        if (const auto known = values_.find(&metric); known != values_.end())
            return known->second;
        return values_[&metric] = compile(metric, metric.equation);
    }

    Value compile(const MetricDefinition &metric, std::string_view equation) {
        if (open_.size() == maxMetricNesting)
            unsound("it depends on itself, or on a chain of more than {} metrics", maxMetricNesting);
        open_.push_back(&metric);
        const Value value = convert(parse(equation), metric.resultType);
        open_.pop_back();
        return value;
    }

    Value parse(std::string_view equation) {
        const std::vector<std::string_view> words = split(equation, whitespace);
        wordCount_ += words.size();
        if (wordCount_ > maxEquationWords)
            unsound("the group's equations have more than {} words", maxEquationWords);
        std::vector<Value> stack;
        for (size_t i = 0; i < words.size(); ++i) {
            const auto *op = std::ranges::find(operators::all, words[i], &operators::Operator::name);
            if (op != std::end(operators::all)) {
                if (stack.size() < 2)
                    unsound("{} lacks an operand in {}", op->name, quote(equation));
                const Value right = stack.back();
                stack.pop_back();
                stack.back() = apply(*op, stack.back(), right);
            } else if (i + 2 < words.size() && words[i + 2] == "READ" && isBank(words[i])) {
                stack.push_back(read(words[i], words[i + 1]));
                i += 2;
            } else {
                stack.push_back(operand(words[i]));
            }
        }
        if (stack.size() != 1)
            unsound("{} leaves {} values, not one", quote(equation), stack.size());
        return stack.back();
    }

    static bool isBank(std::string_view word) { return word[0] >= 'A' && word[0] <= 'z'; }

    Value read(std::string_view bank, std::string_view index) {
        const auto number = parseNumber<uint32_t>(index);
        const auto found = number ? fields_.find({bank, *number}) : fields_.end();
        if (found == fields_.end())
            unsound("the reports have no field {} {}", quote(bank), quote(index));
        auto &[field, column] = found->second;
        if (!column) {
            column = result_.columnCount_++;
            result_.inputs_.push_back({*field, *column});
        }
        return {*column, false};
    }

    Value operand(std::string_view word) {
        if (word.starts_with('$')) {
            if (const auto found = group_.constants.find(word.substr(1)); found != group_.constants.end())
                return literal(found->second);
            if (const auto found = metrics_.find(word.substr(1)); found != metrics_.end())
                return valueOf(*found->second);
            unsound("{} is neither a metric nor a constant", quote(word));
        }
        if (word == "true" || word == "false")
            return literal(word == "true" ? 1 : 0);
        if (const auto integer =
                word.starts_with("0x") ? parseHex<uint64_t>(word) : parseNumber<uint64_t>(word))
            return literal(*integer);
        if (const auto real = parseNumber<double>(word); real && word.find('.') != std::string_view::npos)
            return {literal(operators::bitsOf(*real)).column, true};
        unsound("{} is not a number, an operator or part of `BANK INDEX READ`", quote(word));
    }

    Value literal(uint64_t bits) {
        const auto [entry, added] = result_.literals_.emplace(bits, result_.columnCount_);
        result_.columnCount_ += added ? 1 : 0;
        return {entry->second, false};
    }

    Value apply(const operators::Operator &op, Value left, Value right) {
        using Result = operators::Operator::Result;
        if (op.onReals != nullptr && (op.onIntegers == nullptr || left.real || right.real)) {
            const Value value{step(op.onReals, {real(left).column, real(right).column}),
                              op.result != Result::Truth};
            return op.result == Result::Real ? value : integer(value);
        }
        const uint32_t a = integer(left).column;
        const uint32_t b = integer(right).column;
        if (const auto product = products_.find(a);
            op.name == operators::divide.name && product != products_.end())
            return {step(operators::scale, {product->second.first, product->second.second, b}), false};
        const uint32_t column = step(op.onIntegers, {a, b});
        if (op.name == operators::multiply.name)
            products_[column] = {a, b};
        return {column, false};
    }

    Value real(Value value) {
        return value.real ? value : Value{step(operators::toReal, {value.column}), true};
    }

    Value integer(Value value) {
        return value.real ? Value{step(operators::toInteger, {value.column}), false} : value;
    }

    Value convert(Value value, zet_value_type_t type) {
        switch (type) {
        case ZET_VALUE_TYPE_UINT32:
            return {step(operators::to32Bits, {integer(value).column}), false};
        case ZET_VALUE_TYPE_UINT64:
            return integer(value);
        case ZET_VALUE_TYPE_FLOAT32:
            return {step(operators::toSingle, {real(value).column}), true};
        case ZET_VALUE_TYPE_FLOAT64:
            return real(value);
        case ZET_VALUE_TYPE_BOOL8:
            return {step(operators::toTruth, {integer(value).column}), false};
        default:
            unsound("its result has type {}, which is no number", static_cast<uint32_t>(type));
        }
    }

    uint32_t step(Function function, std::array<uint32_t, 3> operands) {
        const auto [entry, added] =
            stepColumns_.insert({{std::bit_cast<uintptr_t>(function), operands}, result_.columnCount_});
        if (added)
            result_.steps_.push_back({function, operands, result_.columnCount_++});
        return entry->second;
    }

    Equations &result_;
    const GroupDefinition &group_;
    std::map<std::pair<std::string_view, uint32_t>, Field> fields_;
    std::map<std::string_view, const MetricDefinition *> metrics_;
    std::map<const MetricDefinition *, Value> values_;
    std::map<std::pair<uintptr_t, std::array<uint32_t, 3>>, uint32_t> stepColumns_;
    /// The factors of each column that is a product of integers.
    std::map<uint32_t, std::pair<uint32_t, uint32_t>> products_;
    std::vector<const MetricDefinition *> open_;
    size_t wordCount_ = 0;
};

Equations::Equations(const GroupDefinition &group, zet_metric_group_calculation_type_t type) {
    Compiler compiler(*this, group);
    try {
        checkLayout(group);
        for (const MetricDefinition &metric : group.metrics)
            compiler.addOutput(metric, type == ZET_METRIC_GROUP_CALCULATION_TYPE_MAX_METRIC_VALUES);
    } catch (const Error &error) {
        if (group.name.empty())
            throw;
        const MetricDefinition *metric = compiler.current();
        unsound("metric group {}{}: {}", quote(group.name),
                metric != nullptr ? ", metric " + quote(metric->name) : "", error.what());
    }
    compiler.dropUnusedSteps();
}

uint64_t Equations::evaluateConstant(std::string_view equation,
                                     const decltype(GroupDefinition::constants) &constants) {
    GroupDefinition group;
    group.reportBytes = 8;
    group.constants = constants;
    group.metrics.emplace_back().equation = equation;
    const Equations equations(group, ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES);
    std::vector<Column> columns = equations.createColumns();
    zet_typed_value_t value;
    equations.evaluate(columns, 1, &value);
    return value.value.ui64;
}

std::vector<Equations::Column> Equations::createColumns() const {
    std::vector<Column> columns(columnCount_);
    for (const auto &[bits, column] : literals_)
        columns[column].fill(bits);
    return columns;
}

void Equations::evaluate(std::span<Column> columns, size_t rows, zet_typed_value_t *values) const {
    for (const auto &[function, operands, column] : steps_)
        function(columns[column].data(), columns[operands[0]].data(), columns[operands[1]].data(),
                 columns[operands[2]].data(), rows);
    for (size_t row = 0; row < rows; ++row) {
        for (const auto &[column, type] : outputs_) {
            uint64_t bits = columns[column][row];
            if (type == ZET_VALUE_TYPE_FLOAT32)
                bits = std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
            // The narrower members of the union are its low bytes.
            static_assert(std::endian::native == std::endian::little);
            values->type = type;
            std::memcpy(&values->value, &bits, sizeof bits);
            ++values;
        }
    }
}

} // namespace nadir::backend
