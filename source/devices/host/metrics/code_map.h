#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace nadir::host {

/// Where the code of kernels lies. Any thread may call it.
class CodeMap {
public:
    /// The range is in the map until the result is dropped.
    std::shared_ptr<void> add(uint64_t start, uint64_t bytes);

    /// Until the result is dropped, `beforeRemoval` is called while a range that is about to go is still
    /// there. It must not throw.
    std::shared_ptr<void> watch(std::function<void()> beforeRemoval);

    /// Erases the addresses that are in no range.
    void keepCode(std::vector<uint64_t> &addresses) const;

private:
    /// Apart, as watchers look addresses up.
    std::mutex watchersMutex_;
    std::list<std::function<void()>> watchers_;
    mutable std::mutex rangesMutex_;
    std::map<uint64_t, uint64_t> startByEnd_;
};

} // namespace nadir::host
