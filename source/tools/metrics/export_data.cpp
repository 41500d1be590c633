#include "tools/metrics/export_data.h"

#include "base/error.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace nadir::metrics {
namespace {

constexpr std::string_view exportMagic = "NADIRMEX";
constexpr uint64_t exportVersion = 1;

/// Calls `visit` with a structure's members, in the format's order.
template <class Structure, class Visit>
void visitMembers(Structure &s, Visit visit) {
    using Type = std::remove_const_t<Structure>;
    if constexpr (std::is_same_v<Type, backend::ReportField>)
        visit(s.bank, s.index, s.offset, s.width, s.use, s.highOffset, s.highWidth);
    else if constexpr (std::is_same_v<Type, backend::MetricDefinition>)
        visit(s.name, s.description, s.component, s.units, s.tier, s.type, s.resultType, s.equation,
              s.maxEquation);
    else if constexpr (std::is_same_v<Type, backend::GroupDefinition>)
        visit(s.name, s.description, s.identity, s.sampling, s.rows, s.reportBytes, s.ticksPerSecond,
              s.timestampBits, s.fields, s.constants, s.metrics, s.hiddenMetrics);
    else
        visit(s.first, s.second);
}

/// A number is 8 bytes. A string or a list is its length, then its elements.
template <class Value>
void putValue(std::vector<std::byte> &to, const Value &value) {
    if constexpr (std::is_scalar_v<Value>) {
        const auto number = static_cast<uint64_t>(value);
        std::ranges::copy(std::as_bytes(std::span(&number, 1)), std::back_inserter(to));
    } else if constexpr (std::is_same_v<Value, std::string>) {
        putValue(to, value.size());
        std::ranges::copy(std::as_bytes(std::span(value)), std::back_inserter(to));
    } else if constexpr (std::ranges::range<Value>) {
        putValue(to, value.size());
        for (const auto &element : value)
            putValue(to, element);
    } else {
        visitMembers(value, [&](const auto &...members) { (putValue(to, members), ...); });
    }
}

/// It makes room only for what it has read, where a serialization library trusts a list's length.
class ExportReader {
public:
    explicit ExportReader(Bytes data) : rest_(data) {}

    Bytes take(uint64_t bytes) {
        if (bytes > rest_.size())
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "the export data is cut or damaged: {} bytes are missing",
                 bytes - rest_.size());
        return std::exchange(rest_, rest_.subspan(bytes)).first(bytes);
    }

    uint64_t number() {
        uint64_t value = 0;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }

    template <class Value>
    void get(Value &value) {
        if constexpr (std::is_scalar_v<Value>) {
            const uint64_t stored = number();
            if (sizeof value < sizeof stored && stored >> (8 * sizeof value - 1) != 0)
                fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the export data is damaged: {} is out of range",
                     stored);
            value = static_cast<Value>(stored);
        } else if constexpr (std::is_same_v<Value, std::string>) {
            const Bytes characters = take(number());
            value.assign(reinterpret_cast<const char *>(characters.data()), characters.size());
        } else if constexpr (std::is_same_v<Value, decltype(backend::GroupDefinition::constants)>) {
            std::vector<std::pair<std::string, uint64_t>> pairs;
            get(pairs);
            value.insert(pairs.begin(), pairs.end());
        } else if constexpr (std::ranges::range<Value>) {
            for (uint64_t left = number(); left != 0; --left)
                get(value.emplace_back());
        } else {
            visitMembers(value, [&](auto &...members) { (this->get(members), ...); });
        }
    }

private:
    Bytes rest_;
};

} // namespace

std::vector<std::byte> writeExportHead(const Export &contents) {
    const Bytes magic = std::as_bytes(std::span(exportMagic));
    std::vector<std::byte> head(magic.begin(), magic.end());
    putValue(head, exportVersion);
    putValue(head, contents.definitions);
    putValue(head, contents.raw.size());
    return head;
}

Export readExport(Bytes data) {
    if (data.empty())
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "the export data is empty");
    ExportReader reader(data);
    if (!std::ranges::equal(reader.take(exportMagic.size()), std::as_bytes(std::span(exportMagic))))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the data does not start as that of Nadir's zetMetricGroupGetExportDataExp does: it is raw "
             "data, another driver's, or misaligned");
    if (const uint64_t version = reader.number(); version != exportVersion)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_VERSION,
             "the export data has format version {}; this release reads {}", version, exportVersion);
    Export contents;
    reader.get(contents.definitions);
    if (contents.definitions.empty())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the export data is damaged: it defines no group");
    contents.raw = reader.take(reader.number());
    return contents;
}

} // namespace nadir::metrics
