// An exec queue of xe: batches, or changes to an address space, that run one after another.
#pragma once

#include "drivers/address_space.h"
#include "drivers/sync_object.h"
#include "machine/card.h"

#include <deque>

namespace nadir::emulator {

struct XeJob {
    std::uint64_t nextCommand = 0;
    /// What a queue that binds does in place of a batch.
    std::vector<std::function<void(AddressSpace &)>> bindings;
    /// Sync objects as they were at submission, each with its point.
    std::vector<std::pair<SyncObject, std::uint64_t>> dependencies;
    /// GPU addresses and values.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> userFences;
    std::shared_ptr<void> token = std::make_shared<char>();
};

class XeQueue : public Worker {
public:
    /// A queue with no engine only binds.
    XeQueue(Card &card, const std::shared_ptr<Usage> &client, std::optional<Engine> engine,
            std::shared_ptr<AddressSpace> memory);
    ~XeQueue() override;

    void submit(XeJob job) { jobs_.push_back(std::move(job)); }
    bool work() override;

    bool binds() const { return !engine_; }
    /// A batch of this queue has faulted.
    bool banned() const { return banned_; }

private:
    void setBusy(bool busy);

    Card &card_;
    std::shared_ptr<Binding> binding_;
    std::weak_ptr<Usage> client_;
    std::optional<Engine> engine_;
    std::shared_ptr<AddressSpace> memory_;
    std::deque<XeJob> jobs_;
    bool busy_ = false;
    bool banned_ = false;
};

} // namespace nadir::emulator
