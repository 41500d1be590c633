// A node that is open on i915.
#pragma once

#include "drivers/client.h"
#include "drivers/queue.h"

#include <i915_drm.h>

namespace nadir::emulator {

class I915Client : public Client {
public:
    using Client::Client;
    ~I915Client() override;

protected:
    /// Upstream, a batch sees only the objects that its call lists, so all of this stays empty.
    struct Vm {
        struct Range {
            std::uint64_t size;
            bool local;
        };
        std::shared_ptr<AddressSpace> memory;
        bool faults = false;
        std::map<std::uint64_t, Range> bound;
    };
    /// The batches that the kernel has blamed for a reset. A batch may outlive its context.
    struct Record {
        bool bannable = true;
        bool recoverable = true;
        bool banned = false;
        std::vector<std::int64_t> hangsNs;
    };
    struct Context {
        /// Its work ends with it, unless it is persistent.
        void close();
        /// As the GuC sees it.
        int priority() const;
        bool banned() const { return record->banned; }

        /// By I915_CONTEXT_PARAM_*.
        std::map<std::uint64_t, std::uint64_t> parameters{{I915_CONTEXT_PARAM_NO_ERROR_CAPTURE, 0},
                                                          {I915_CONTEXT_PARAM_BANNABLE, 1},
                                                          {I915_CONTEXT_PARAM_RECOVERABLE, 1},
                                                          {I915_CONTEXT_PARAM_PRIORITY, 0},
                                                          {I915_CONTEXT_PARAM_PERSISTENCE, 1}};
        /// It has been used, so its engines and its address space are settled.
        bool settled = false;
        bool singleTimeline = false;
        bool longRunning = false;
        std::shared_ptr<Vm> vm;
        /// The program's own numbering. A place may be empty.
        std::optional<std::vector<std::optional<Engine>>> engines;
        /// By place in `engines`, or else by class and instance.
        std::map<unsigned, std::shared_ptr<Queue>> queues;
        std::shared_ptr<Record> record = std::make_shared<Record>();
    };
    /// What the fences of one call ask for.
    struct Fences {
        Fence after;
        std::vector<std::pair<std::shared_ptr<SyncObject>, std::uint64_t>> signalled;
    };

    Reply driverIoctl(Ioctl &call) override;
    std::string driverFdinfo() override;

    Reply readRegister(drm_i915_reg_read &request);
    std::uint32_t createBuffer(__u64 &size, const std::vector<unsigned> &regions);
    Reply createPlacedBuffer(const Caller &caller, drm_i915_gem_create_ext &request);
    Reply wrapUserMemory(const Caller &caller, drm_i915_gem_userptr &request);
    Reply mapOffset(drm_i915_gem_mmap_offset &request);
    Reply waitForObject(const Caller &caller, drm_i915_gem_wait &request);
    Reply reportBusy(drm_i915_gem_busy &request);

    Context &context(std::uint32_t id) { return id ? contexts_.at(id) : defaultContext_; }
    Context &settledContext(std::uint32_t id);
    Reply createContext(const Caller &caller, drm_i915_gem_context_create_ext &request);
    Reply getParameter(drm_i915_gem_context_param &request);
    void setParameter(const Caller &caller, Context &of, const drm_i915_gem_context_param &request);
    void setEngines(const Caller &caller, Context &of, const drm_i915_gem_context_param &request) const;
    Reply reportResets(const Caller &caller, drm_i915_reset_stats &request);
    Queue &selectQueue(Context &of, std::uint64_t flags);

    static void checkRequest(const drm_i915_gem_execbuffer2 &request);
    Fences readFences(const Caller &caller, const drm_i915_gem_execbuffer2 &request);
    std::shared_ptr<AddressSpace> makeResident(std::vector<drm_i915_gem_exec_object2> &list);
    Reply execute(const Caller &caller, drm_i915_gem_execbuffer2 &request);

    Context defaultContext_{.settled = true};
    Handles<Context> contexts_;
    Handles<std::shared_ptr<Vm>> addressSpaces_;
};

} // namespace nadir::emulator
