#include "tools/metrics/decoder.h"

#include <gmock/gmock.h>

#include <numeric>

namespace nadir::metrics {
namespace {

using backend::GroupDefinition;
using FieldUse = backend::ReportField::Use;

std::vector<uint64_t> decodeAll(const GroupDefinition &group, const std::vector<Run> &runs,
                                size_t most = SIZE_MAX) {
    const Decoder decoder(group, ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES);
    std::vector<zet_typed_value_t> values(std::min(most, decoder.countValues(runs)));
    decoder.decode(runs, values);
    std::vector<uint64_t> numbers(values.size());
    std::ranges::transform(values, numbers.begin(), [](const auto &value) { return value.value.ui64; });
    return numbers;
}

Run runOf(const std::vector<uint64_t> &words) {
    return {std::as_bytes(std::span(words))};
}

GroupDefinition groupOfWords(std::vector<backend::ReportField> fields) {
    GroupDefinition group{.reportBytes = 8, .fields = std::move(fields)};
    for (const backend::ReportField &field : group.fields)
        group.metrics.push_back({.name = field.bank, .equation = field.bank + " 0 READ"});
    return group;
}

TEST(Decoder, FollowsACounterThroughItsWrap) {
    const GroupDefinition group = groupOfWords({{"LOW", 0, 0, 32},
                                                {"SPLIT", 0, 0, 32, FieldUse::Count, 56, 8},
                                                {"FROM", 0, 32, 4, FieldUse::Start},
                                                {"TO", 0, 32, 4, FieldUse::End}});
    const std::vector<uint64_t> words{0xff000001'fffffffe, 0x00000002'00000003, 0x01000003'00000003};
    EXPECT_THAT(decodeAll(group, {runOf(words)}), testing::ElementsAre(5, 5, 1, 2, 0, 1ULL << 32, 2, 3));
}

TEST(Decoder, MakesNoIntervalAcrossAGapAndStopsWhereTheArrayEnds) {
    const GroupDefinition group = groupOfWords({{"GROWTH"}, {"END", 0, 0, 64, FieldUse::End}});
    std::vector<uint64_t> many(200);
    std::iota(many.begin(), many.end(), 1000);
    const std::vector<uint64_t> one{7};
    const std::vector runs{runOf(many), runOf(one), metrics::Run{}, runOf(many)};
    const std::vector<uint64_t> all = decodeAll(group, runs);
    ASSERT_EQ(all.size(), 2 * 2 * 199);
    for (size_t row = 0; row < all.size() / 2; ++row)
        EXPECT_EQ(std::pair(all[2 * row], all[2 * row + 1]), std::pair(uint64_t{1}, 1001 + row % 199));
    for (const size_t most : {1, 127, 128, 129, 399})
        EXPECT_EQ(decodeAll(group, runs, most), std::vector(all.data(), all.data() + most));
}

TEST(Decoder, SumsSamplesByKey) {
    GroupDefinition group = groupOfWords({{"KEY", 0, 0, 29, FieldUse::Key}, {"COUNT", 0, 29, 8}});
    group.rows = GroupDefinition::Rows::Sums;
    const std::vector<uint64_t> words{9 | 200ULL << 29, 4 | 1ULL << 29, 9 | 100ULL << 29 | 1ULL << 37};
    EXPECT_THAT(decodeAll(group, {runOf(words), runOf(words)}), testing::ElementsAre(4, 2, 9, 600));
    EXPECT_THAT(decodeAll(group, {runOf(words)}, 3), testing::ElementsAre(4, 1, 9));
}

} // namespace
} // namespace nadir::metrics
