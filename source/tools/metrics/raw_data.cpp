#include "tools/metrics/raw_data.h"

#include "base/error.h"

#include <algorithm>
#include <cstring>

namespace nadir::metrics {
namespace {

constexpr std::array<char, 8> rawMagic{'N', 'A', 'D', 'I', 'R', 'M', 'E', 'T'};
constexpr uint32_t rawVersion = 1;
constexpr uint32_t afterLossFlag = 1;

struct RawHeader {
    std::array<char, 8> magic;
    uint32_t version;
    uint32_t reportBytes;
    Digest identity;
    uint32_t setCount;
    uint32_t runCount;
    uint64_t totalBytes;
};

struct RunEntry {
    uint32_t set;
    uint32_t flags;
    /// From the start of the header.
    uint64_t offset;
    uint64_t bytes;
};

static_assert(sizeof(RawHeader) == rawHeaderBytes && sizeof(RunEntry) == runEntryBytes);

/// `position` is that of `rest` in all of the data.
RawHeader readHeader(Bytes rest, size_t position, const backend::GroupDefinition &group) {
    RawHeader header{};
    std::memcpy(&header, rest.data(), std::min(rest.size(), sizeof header));
    if (std::memcmp(&header, rawMagic.data(), std::min(rest.size(), rawMagic.size())) != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "byte {} of the raw data does not start what a Nadir streamer or query gives: the data is "
             "another driver's, misaligned, or follows a part that was cut",
             position);
    if (rest.size() < sizeof header)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "the raw data is cut within the header at byte {}", position);
    if (header.version != rawVersion)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_VERSION, "the raw data has format version {}; this release reads {}",
             header.version, rawVersion);
    if (header.identity != digestOf(group.identity) || header.reportBytes != group.reportBytes)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the raw data is of another metric group than {}",
             quote(group.name));
    if (header.totalBytes > rest.size())
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "the raw data is cut: the part at byte {} has {} of its {} bytes",
             position, rest.size(), header.totalBytes);
    if (header.setCount == 0 || header.setCount > maxSets ||
        header.totalBytes < sizeof header + uint64_t{header.runCount} * sizeof(RunEntry))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the raw data's header at byte {} is damaged: it names {} sets and {} runs in {} bytes",
             position, header.setCount, header.runCount, header.totalBytes);
    return header;
}

void readRuns(Bytes part, size_t position, const RawHeader &header, Sets &sets) {
    // Runs cannot overlap, so the work is never more than the data's size.
    uint64_t end = sizeof header + uint64_t{header.runCount} * sizeof(RunEntry);
    for (uint32_t run = 0; run < header.runCount; ++run) {
        RunEntry entry{};
        std::memcpy(&entry, &part[sizeof header + run * sizeof entry], sizeof entry);
        const auto damaged = [&](const std::string &cause) {
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "run {} of the raw data at byte {} is damaged: {}", run,
                 position, cause);
        };
        if (entry.set >= header.setCount)
            damaged(text("it is of set {}, and there are {}", entry.set, header.setCount));
        if (entry.offset < end || entry.offset > part.size() || entry.bytes > part.size() - entry.offset)
            damaged(text("{} bytes at offset {} do not lie between {} and {}", entry.bytes, entry.offset, end,
                         part.size()));
        if (entry.bytes % header.reportBytes != 0)
            damaged(text("{} bytes are no whole number of reports of {}", entry.bytes, header.reportBytes));
        sets[entry.set].push_back(
            {part.subspan(entry.offset, entry.bytes), (entry.flags & afterLossFlag) != 0});
        end = entry.offset + entry.bytes;
    }
}

} // namespace

size_t writeRawData(std::span<std::byte> to, const backend::GroupDefinition &group, const Sets &sets) {
    RawHeader header{rawMagic, rawVersion, group.reportBytes, digestOf(group.identity),
                     static_cast<uint32_t>(sets.size())};
    for (const auto &runs : sets)
        header.runCount += runs.size();
    header.totalBytes = sizeof header + header.runCount * sizeof(RunEntry);
    std::byte *nextEntry = to.data() + sizeof header;
    for (uint32_t set = 0; set < sets.size(); ++set) {
        for (const Run &run : sets[set]) {
            const RunEntry entry{set, run.afterLoss ? afterLossFlag : 0, header.totalBytes,
                                 run.reports.size()};
            std::memcpy(nextEntry, &entry, sizeof entry);
            nextEntry += sizeof entry;
            std::ranges::copy(run.reports, to.data() + entry.offset);
            header.totalBytes += entry.bytes;
        }
    }
    std::memcpy(to.data(), &header, sizeof header);
    return header.totalBytes;
}

bool isPadding(Bytes bytes) {
    return std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{}; });
}

Sets readRawData(Bytes raw, const backend::GroupDefinition &group) {
    if (raw.empty())
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "the raw data is empty");
    Sets sets;
    size_t position = 0;
    do {
        const RawHeader header = readHeader(raw.subspan(position), position, group);
        if (!sets.empty() && sets.size() != header.setCount)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "the raw data mixes devices: it has {} sets at its start, and {} at byte {}", sets.size(),
                 header.setCount, position);
        sets.resize(header.setCount);
        readRuns(raw.subspan(position, header.totalBytes), position, header, sets);
        position += header.totalBytes;
    } while (!isPadding(raw.subspan(position)));
    return sets;
}

} // namespace nadir::metrics
