#include "tools/metrics/report_buffer.h"

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>
#include <random>

namespace nadir::metrics {
namespace {

void addNumbers(ReportBuffer &buffer, uint64_t &next, size_t count) {
    std::vector<uint64_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), std::exchange(next, next + count));
    buffer.add(std::as_bytes(std::span(numbers)));
}

TEST(ReportBuffer, GivesEachIntervalOnceAndNoneAcrossALoss) {
    const backend::GroupDefinition group{.reportBytes = 8};
    std::mt19937 random(1);
    std::vector buffers{ReportBuffer(group, 20)};
    ReportBuffer &buffer = buffers[0];
    uint64_t next = 0;
    uint64_t lastEnd = 0;
    bool mayLack = false;
    for (int step = 0; step < 20000; ++step) {
        addNumbers(buffer, next, random() % 6);
        if (random() % 20 == 0) {
            next += 1000;
            buffer.noteLoss();
        }
        ASSERT_LE(buffer.rows(), 20);
        std::vector<std::byte> raw(rawHeaderBytes + random() % 150);
        const size_t most = random() % 8;
        const size_t before = buffer.rows();
        const size_t size = writeRawData(raw, group, takeFairly(buffers, {most, raw.size()}));
        ASSERT_LE(size, raw.size());
        size_t rows = 0;
        const Sets sets = readRawData(std::span(raw).first(size), group);
        mayLack = buffer.takeLoss() || mayLack;
        for (const metrics::Run &run : sets[0]) {
            std::vector<uint64_t> numbers(run.reports.size() / 8);
            std::memcpy(numbers.data(), run.reports.data(), run.reports.size());
            ASSERT_EQ(numbers.back() - numbers.front(), numbers.size() - 1);
            ASSERT_EQ(numbers.front() != lastEnd, run.afterLoss);
            ASSERT_TRUE(mayLack || !run.afterLoss);
            lastEnd = numbers.back();
            rows += numbers.size() - 1;
        }
        ASSERT_LE(rows, most);
        ASSERT_EQ(buffer.rows(), before - rows);
    }
    EXPECT_GT(lastEnd, next / 2);
}

TEST(ReportBuffer, SharesAReadAmongTheSets) {
    const backend::GroupDefinition group{.rows = backend::GroupDefinition::Rows::Sums, .reportBytes = 8};
    std::vector buffers(3, ReportBuffer(group, 100));
    uint64_t next = 0;
    addNumbers(buffers[0], next, 100);
    addNumbers(buffers[1], next, 2);
    addNumbers(buffers[2], next, 50);
    takeFairly(buffers, {30, 4096});
    EXPECT_THAT((std::array{buffers[0].rows(), buffers[1].rows(), buffers[2].rows()}),
                testing::ElementsAre(86, 0, 36));
}

} // namespace
} // namespace nadir::metrics
