#include "compiler/cache.h"

#include "base/error.h"
#include "base/log.h"
#include "compiler/client.h"
#include "compiler/seal.h"
#include "os_interface/files.h"

#include <fmt/format.h>

namespace nadir::compiler {

std::filesystem::path Cache::entryPath(const Digest &key) const {
    os::requirePrivateDirectory(directory_);
    return directory_ / text("{:02x}", fmt::join(key, ""));
}

std::optional<std::string> Cache::find(const Digest &key) const {
    if (directory_.empty())
        return std::nullopt;
    try {
        const std::string entry = os::readFile(entryPath(key), maxOutputBytes + 2 * sizeof key);
        if (const auto payload = unseal(entry); payload && payload->starts_with(asBytes(key)))
            return std::string(payload->substr(sizeof key));
        log(LogLevel::Info, "kernel cache: an entry is damaged, and will be replaced");
    } catch (const Error &error) {
        log(LogLevel::Debug, text("kernel cache: {}", error.what()));
    }
    return std::nullopt;
}

void Cache::store(const Digest &key, std::string_view contents) const {
    if (directory_.empty())
        return;
    try {
        // The key is inside too, so that an entry under another's name is not taken for it.
        os::replaceFile(entryPath(key), seal(std::string(asBytes(key)).append(contents)));
    } catch (const Error &error) {
        log(LogLevel::Info, text("kernel cache: {}", error.what()));
    }
}

} // namespace nadir::compiler
