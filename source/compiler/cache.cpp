#include "compiler/cache.h"

#include "base/error.h"
#include "base/log.h"
#include "base/numbers.h"
#include "compiler/client.h"
#include "compiler/seal.h"
#include "os_interface/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace nadir::compiler {
namespace {

/// What a file takes of the disk at the least.
constexpr uint64_t blockBytes = 4096;
constexpr size_t nameLength = 2 * sizeof(Digest);

} // namespace

std::filesystem::path Cache::entryPath(const Digest &key) const {
    os::requirePrivateDirectory(directory_);
    return directory_ / text("{:02x}", fmt::join(key, ""));
}

std::optional<std::string> Cache::find(const Digest &key) const {
    if (directory_.empty())
        return std::nullopt;
    try {
        const std::string entry = os::usePrivateFile(entryPath(key), maxOutputBytes + 2 * sizeof key);
        if (const auto payload = unseal(entry); payload && payload->starts_with(asBytes(key)))
            return std::string(payload->substr(sizeof key));
        log(LogLevel::Info, "kernel cache: an entry is damaged, and will be replaced");
    } catch (const Error &error) {
        log(LogLevel::Debug, text("kernel cache: {}", error.what()));
    }
    return std::nullopt;
}

void Cache::store(const Digest &key, std::string_view contents) const {
    const uint64_t bytes = roundUp(contents.size() + 2 * sizeof key, blockBytes);
    if (directory_.empty() || bytes > mostBytes_)
        return;
    try {
        // The key is inside too, so that an entry under another's name is not taken for it.
        os::replaceFile(entryPath(key), seal(std::string(asBytes(key)).append(contents)));
        // Keys are random, so this looks through the folder once for each 64th of the limit that is written,
        // by however many processes.
        uint64_t lot = 0;
        std::memcpy(&lot, key.data(), sizeof lot);
        if (lot % (mostBytes_ / 64) < bytes)
            prune();
    } catch (const Error &error) {
        log(LogLevel::Info, text("kernel cache: {}", error.what()));
    }
}

void Cache::prune() const {
    const auto longAgo = std::chrono::system_clock::now() - std::chrono::hours(1);
    std::vector<os::FileFacts> entries;
    uint64_t total = 0;
    std::error_code ignored; // Another process may be at it too.
    for (os::FileFacts &file : os::listFiles(directory_)) {
        // The user may keep other files here.
        const std::string_view rest =
            std::string_view(file.name).substr(std::min(file.name.size(), nameLength));
        if (std::min(file.name.find_first_not_of("0123456789abcdef"), file.name.size()) != nameLength)
            continue;
        if (rest.empty()) {
            total += file.bytes = roundUp(file.bytes, blockBytes);
            entries.push_back(std::move(file));
        } else if (os::isUnfinishedSuffix(rest) && file.changed < longAgo) {
            std::filesystem::remove(directory_ / file.name, ignored);
        }
    }
    // The margin is for what is written until the next look.
    std::ranges::sort(entries, {}, &os::FileFacts::changed);
    for (auto oldest = entries.begin(); total > mostBytes_ - mostBytes_ / 8; total -= oldest++->bytes)
        std::filesystem::remove(directory_ / oldest->name, ignored);
}

} // namespace nadir::compiler
