#include "common/metrics/equations.h"
#include "unit/expect_error.h"

namespace nadir::backend {
namespace {

uint64_t constant(std::string_view equation) {
    return Equations::evaluateConstant(equation, {{"Slices", 4}});
}

MetricDefinition metric(std::string name, std::string equation, zet_value_type_t type = ZET_VALUE_TYPE_UINT64,
                        std::string maximum = "") {
    return {.name = std::move(name),
            .resultType = type,
            .equation = std::move(equation),
            .maxEquation = std::move(maximum)};
}

GroupDefinition groupOf(std::vector<MetricDefinition> metrics) {
    return {.name = "Group",
            .reportBytes = 16,
            .fields = {{.bank = "A", .index = 0}, {.bank = "A", .index = 1, .offset = 64}},
            .metrics = std::move(metrics)};
}

/// One row, in which field A n holds inputs[n].
std::vector<zet_typed_value_t>
rowOf(const GroupDefinition &group, std::array<uint64_t, 2> inputs = {},
      zet_metric_group_calculation_type_t type = ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES) {
    const Equations equations(group, type);
    auto columns = equations.createColumns();
    for (const auto &[field, column] : equations.inputs())
        columns[column][0] = inputs.at(field.index);
    std::vector<zet_typed_value_t> values(equations.metricCount());
    equations.evaluate(columns, 1, values.data());
    return values;
}

TEST(Equations, KnowEveryOperator) {
    const std::pair<const char *, uint64_t> cases[] = {
        {"7 2 UADD", 9},        {"7 2 USUB", 5},     {"7 2 UMUL", 14},       {"7 2 UDIV", 3},
        {"7 2 UMIN", 2},        {"7 2 UMAX", 7},     {"0.5 1.5 FADD", 2},    {"7 2.5 FSUB 2 FMUL", 9},
        {"7 2 FDIV 2 UMUL", 7}, {"7 2 FMIN", 2},     {"7 2 FMAX", 7},        {"0x6 0x3 AND", 2},
        {"6 3 OR", 7},          {"1 4 <<", 16},      {"16 4 >>", 1},         {"2 4 &&", 1},
        {"true false &&", 0},   {"$Slices 4 ==", 1}, {"2 2 UGT", 0},         {"2 2 UGTE", 1},
        {"2 2.5 ULT", 1},       {"3 2 ULTE", 0},     {"\t1\r\n 2  UADD ", 3}};
    for (const auto &[equation, value] : cases)
        EXPECT_EQ(constant(equation), value) << equation;
}

TEST(Equations, GiveANumberWhereTheMachineWouldTrap) {
    EXPECT_EQ(constant("1 0 UDIV"), 0);
    EXPECT_EQ(constant("1 0 FDIV"), 0);
    EXPECT_EQ(constant("3 5 UMUL 0 UDIV"), 0);
    EXPECT_EQ(constant("1 64 <<"), 0);
    EXPECT_EQ(constant("1 2 FSUB"), 0);
    EXPECT_EQ(constant("1.0e30"), UINT64_MAX);
}

TEST(Equations, TurnADayOfTicksIntoNanoseconds) {
    const auto group = groupOf({metric("Time", "A 0 READ 1000000000 UMUL 19200000 UDIV")});
    EXPECT_EQ(rowOf(group, {19'200'000ULL * 86'400, 0})[0].value.ui64, 86'400'000'000'000);
}

TEST(Equations, SeeOtherMetricsAsTheirTypesHoldThem) {
    auto group = groupOf({metric("Twice", "$Half 2 FMUL $Hidden UADD", ZET_VALUE_TYPE_FLOAT64),
                          metric("Half", "A 0 READ 2 FDIV"),
                          metric("Share", "A 0 READ A 1 READ FDIV", ZET_VALUE_TYPE_FLOAT32),
                          metric("Small", "A 1 READ 32 <<", ZET_VALUE_TYPE_UINT32),
                          metric("Any", "A 1 READ 8 <<", ZET_VALUE_TYPE_BOOL8)});
    group.hiddenMetrics = {metric("Hidden", "100")};
    const auto row = rowOf(group, {7, 28});
    ASSERT_EQ(row.size(), 5);
    EXPECT_EQ(row[0].value.fp64, 106.0);
    EXPECT_EQ(row[1].value.ui64, 3);
    EXPECT_EQ(row[2].type, ZET_VALUE_TYPE_FLOAT32);
    EXPECT_EQ(row[2].value.fp32, 0.25F);
    EXPECT_EQ(row[3].value.ui32, UINT32_MAX);
    EXPECT_EQ(row[4].value.b8, 1);
}

TEST(Equations, HaveTheValueAsMaximumWhereNoneIsGiven) {
    const auto group = groupOf({metric("Clocks", "A 0 READ"),
                                metric("Bytes", "A 1 READ", ZET_VALUE_TYPE_UINT64, "$Clocks 64 UMUL")});
    const auto row = rowOf(group, {10, 3}, ZET_METRIC_GROUP_CALCULATION_TYPE_MAX_METRIC_VALUES);
    EXPECT_EQ(row[0].value.ui64, 10);
    EXPECT_EQ(row[1].value.ui64, 640);
}

TEST(Equations, NameTheMetricAndTheFault) {
    const std::pair<const char *, const char *> cases[] = {
        {"", "leaves 0 values"},          {"1 2", "leaves 2 values"},
        {"1 UADD", "lacks an operand"},   {"1 2 PLUS", "PLUS"},
        {"$Nothing", "neither a metric"}, {"B 0 READ", "no field"},
        {"A x READ", "no field"},         {"READ", "BANK INDEX READ"},
        {"$Broken", "depends on itself"}, {"99999999999999999999", "not a number"}};
    for (const auto &[equation, words] : cases) {
        const auto group = groupOf({metric("Fine", "1"), metric("Broken", equation)});
        const char *const expected = words;
        EXPECT_ERROR(rowOf(group), INVALID_ARGUMENT, expected);
        EXPECT_ERROR(rowOf(group), INVALID_ARGUMENT, "Broken");
    }
}

TEST(Equations, RefuseMoreWordsThanTheLimit) {
    std::string equation = "1";
    for (int i = 0; i < 32'767; ++i)
        equation += " 1 UADD";
    EXPECT_EQ(constant(equation), 32'768);
    EXPECT_ERROR(constant(equation + " 1 UADD"), INVALID_ARGUMENT, "65536 words");
}

TEST(Equations, RefuseAFieldOutsideTheReport) {
    auto group = groupOf({metric("Value", "A 1 READ")});
    group.fields[1].offset = 72;
    EXPECT_ERROR(rowOf(group), INVALID_ARGUMENT, "inside the report");
    group.fields[1] = {.bank = "A", .index = 1, .width = 32, .highOffset = UINT32_MAX, .highWidth = 8};
    EXPECT_ERROR(rowOf(group), INVALID_ARGUMENT, "inside the report");
}

} // namespace
} // namespace nadir::backend
