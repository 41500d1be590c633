// The layouts follow Intel's public sysman_kmd_sys.h, and the answers the mocks of its public Sysman tests.

#include "escape.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

namespace kmd {
namespace {

constexpr uint32_t blockBytes = 2060;
constexpr uint32_t generalFailure = 1;
constexpr uint32_t illegalData = 4;
constexpr uint32_t setNotSupported = 19;

struct Answer {
    uint32_t code = 0;
    Words data;
};

double microsecondsSinceStart() {
    static const auto start = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

Answer read(const Value &value) {
    Words words = value.words;
    const double now = microsecondsSinceStart();
    for (size_t i = 0; i < value.rates.size(); ++i)
        at<uint64_t>(words.data(), 8 * i) += static_cast<uint64_t>(value.rates[i] * now);
    return {0, words};
}

Answer answerValue(Gpu &gpu, const Received &request) {
    const auto found = gpu.values.find(request.key);
    if (found == gpu.values.end())
        return {generalFailure};
    Value &value = found->second;
    if (request.command == Get)
        return read(value);
    if (value.most == 0)
        return {setNotSupported};
    Words words = request.data;
    if (std::ranges::any_of(words, [&](uint32_t word) { return word > value.most; }))
        return {illegalData};
    if (request.key[0] == Power && request.key[1] == 20)
        words.push_back(GetCurrentProcessId());
    require(words.size() == value.words.size(), "a setter carries as much as its value has");
    value.words = words;
    return {};
}

Answer answerActivity(Gpu &gpu, const Received &request) {
    const auto [component, id, group] = request.key;
    require(request.command == Get && group < 15, "activity is read, of one of 15 groups");
    const std::vector<double> &loads = gpu.engines[group];
    if (id == 6)
        return {0, {static_cast<uint32_t>(loads.size())}};
    const bool isSingle = (group >= 4 && group <= 10) || group == 14;
    require(request.data.size() == (isSingle ? 1 : 0), "only a single engine's request carries its number");
    const uint32_t instance = isSingle ? request.data[0] : 0;
    if (id != 7 || instance >= loads.size())
        return {generalFailure};
    return read({{0, 0, 1000, 0}, 0, {loads[instance], 1}});
}

Answer setFan(Gpu &gpu, const Received &request) {
    require(request.data.size() == 1, "a fan's setter carries one word");
    const uint32_t word = request.data[0];
    Words &table = gpu.fans[gpu.chosenFan].table;
    switch (request.key[1]) {
    case 3:
        if (word % 2 != 0 || word > gpu.values.at({Fan, 1, 0}).words[0])
            return {generalFailure};
        table.assign(word, 0);
        gpu.nextPoint = 0;
        return {};
    case 4:
        if (gpu.nextPoint >= table.size() || word >> 16 > 100)
            return {generalFailure};
        table[gpu.nextPoint++] = word;
        return {};
    case 7:
        gpu.fansAreSingle = word == 1;
        return {};
    case 8:
        require(gpu.fansAreSingle && word < gpu.fans.size(), "a fan that exists is chosen, in single mode");
        gpu.chosenFan = word;
        return {};
    default:
        return {setNotSupported};
    }
}

Answer answerFan(Gpu &gpu, const Received &request) {
    if (request.key[1] == 0)
        return {0, {static_cast<uint32_t>(gpu.fans.size())}};
    if (gpu.fans.empty())
        return {generalFailure};
    if (request.command == Set)
        return setFan(gpu, request);
    const FanUnit &fan = gpu.fans[gpu.chosenFan];
    switch (request.key[1]) {
    case 3:
        gpu.nextPoint = 0;
        return {0, {static_cast<uint32_t>(fan.table.size())}};
    case 4:
        return gpu.nextPoint < fan.table.size() ? Answer{0, {fan.table[gpu.nextPoint++]}}
                                                : Answer{generalFailure};
    case 5:
        return {0, {fan.rpm}};
    default:
        return answerValue(gpu, request);
    }
}

Answer registerEvent(Gpu &gpu, Received request) {
    require(request.key[0] == Interface && request.key[1] < 10 && request.data.size() == 2,
            "an event is one of the interface's ten, and carries a handle");
    const HANDLE self = GetCurrentProcess();
    require(DuplicateHandle(self, at<HANDLE>(request.data.data(), 0), self, &gpu.events[request.key[1]], 0,
                            FALSE, DUPLICATE_SAME_ACCESS) != 0,
            "an event's handle is open");
    return {};
}

Answer answer(Machine &machine, Gpu &gpu, const Received &request) {
    if (const auto failure = machine.failures.extract({request.command, request.key}))
        return {failure.mapped()};
    if (request.command == RegisterEvent)
        return registerEvent(gpu, request);
    constexpr std::array<uint32_t, 13> idCounts{1, 26, 39, 9, 9, 9, 7, 1, 14, 31, 2, 0, 3};
    const auto [component, id, parameter] = request.key;
    require(request.command <= Set && component < idCounts.size() && id < idCounts[component],
            "the command, the component and the request exist");
    require(component == Activity || request.data.empty() == (request.command == Get),
            "setters carry data, and getters do not");
    if (component == Global && id == 1 && request.command == Set) {
        ++gpu.resets;
        return {};
    }
    return component == Activity ? answerActivity(gpu, request)
           : component == Fan    ? answerFan(gpu, request)
                                 : answerValue(gpu, request);
}

std::vector<Received> parseRequests(void *block) {
    require(at(block, 0) == 0x100, "the interface's version is 1.0.0");
    const uint32_t end = 12 + at(block, 8);
    require(at(block, 4) != 0 && at(block, 8) < 2048, "a block has requests, in under 2,048 bytes");
    std::vector<Received> requests;
    uint32_t offset = 12;
    while (requests.size() < at(block, 4)) {
        require(offset + 20 <= end, "each request's header is within the block");
        const uint32_t bytes = at(block, offset + 16);
        require(bytes % 4 == 0 && bytes < 128 && offset + 20 + bytes <= end, "each request's data fits");
        const uint32_t *data = &at(block, offset + 20);
        requests.push_back({{at(block, offset + 8), at(block, offset), at(block, offset + 12)},
                            at(block, offset + 4),
                            {data, data + bytes / 4}});
        offset += 20 + bytes;
    }
    require(offset == end, "the block's size is that of its requests");
    return requests;
}

} // namespace

uint32_t runEscape(Machine &machine, Gpu &gpu, void *data, uint32_t bytes) {
    require(bytes == 56 && at(data, 0) == 40, "an escape has a header of 16 bytes and a body of 40");
    require(at(data, 4) == std::reduce(&at(data, 16), &at(data, 56)), "the checksum is the sum of the body");
    if (at(data, 8) != escapeCode)
        return invalidParameter;
    require(at(data, 12) == 0 && at(data, 16) == 35, "the operation is 35");
    require(at(data, 24) == blockBytes && at(data, 40) == blockBytes, "both blocks have 2,060 bytes");
    const std::vector<Received> &requests = machine.escapes.emplace_back(parseRequests(at<void *>(data, 32)));
    if (const uint32_t status = std::exchange(machine.nextEscapeStatus, 0))
        return status;
    Words block{0, static_cast<uint32_t>(requests.size()), 0};
    for (const Received &request : requests) {
        const Answer reply = answer(machine, gpu, request);
        block.insert(block.end(), {request.key[1], request.key[0], reply.code,
                                   static_cast<uint32_t>(4 * reply.data.size())});
        block.insert(block.end(), reply.data.begin(), reply.data.end());
    }
    require(4 * block.size() <= blockBytes, "the replies fit into their block");
    block[2] = static_cast<uint32_t>(4 * (block.size() - 3));
    block.resize(blockBytes / 4);
    if (const auto garble = std::exchange(machine.garbleNext, nullptr))
        garble(block);
    std::memcpy(at<void *>(data, 48), block.data(), blockBytes);
    return 0;
}

} // namespace kmd
