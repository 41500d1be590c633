// i915's contexts, and their engines.
#include "drivers/i915_client.h"
#include "drivers/prelim_interface.h"

namespace nadir::emulator {

void I915Client::Context::close() {
    if (!parameters.at(I915_CONTEXT_PARAM_PERSISTENCE))
        for (const auto &[place, queue] : queues)
            queue->ban();
}

int I915Client::Context::priority() const {
    return std::clamp(static_cast<int>(parameters.at(I915_CONTEXT_PARAM_PRIORITY)), -1, 1);
}

I915Client::Context &I915Client::settledContext(std::uint32_t id) {
    Context &found = context(id);
    // Intel's i915 lets a context change at any time.
    found.settled = !card.onPrelim();
    return found;
}

Reply I915Client::createContext(const Caller &caller, drm_i915_gem_context_create_ext &request) {
    const std::uint32_t longRunning = card.onPrelim() ? request.flags & prelim::longRunningContext : 0;
    require(!(request.flags & ~longRunning & I915_CONTEXT_CREATE_FLAGS_UNKNOWN));
    require(!binding->wedged, EIO);
    Context created{.singleTimeline = (request.flags & I915_CONTEXT_CREATE_FLAGS_SINGLE_TIMELINE) != 0,
                    .longRunning = longRunning != 0};
    created.parameters[I915_CONTEXT_PARAM_PERSISTENCE] = !created.longRunning;
    if (request.flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS)
        forEachExtension(caller, request.extensions, [&](std::uint32_t name, std::uint64_t address) {
            require(name == I915_CONTEXT_CREATE_EXT_SETPARAM);
            const auto parameter = caller.read<drm_i915_gem_context_create_ext_setparam>(address).param;
            require(parameter.ctx_id == 0);
            setParameter(caller, created, parameter);
        });
    request.ctx_id = contexts_.add(std::move(created));
    return 0;
}

Reply I915Client::getParameter(drm_i915_gem_context_param &request) {
    const Context &of = settledContext(request.ctx_id);
    if (request.param == I915_CONTEXT_PARAM_GTT_SIZE) {
        request.value = std::uint64_t{1} << card.gpu().addressBits();
    } else if (request.param == I915_CONTEXT_PARAM_VM) {
        request.value = addressSpaces_.add(of.vm ? of.vm : std::make_shared<Vm>());
    } else {
        require(of.parameters.contains(request.param));
        request.value = of.parameters.at(request.param);
    }
    request.size = 0;
    return 0;
}

void I915Client::setEngines(const Caller &caller, Context &of,
                            const drm_i915_gem_context_param &request) const {
    using Named = i915_engine_class_instance;
    constexpr size_t header = sizeof(std::uint64_t);
    require(!of.engines && request.size >= header && request.size % sizeof(Named) == 0);
    const size_t count = (request.size - header) / sizeof(Named);
    require(count <= I915_EXEC_RING_MASK + 1);
    std::vector<std::optional<Engine>> engines;
    for (const Named &each : caller.readArray<Named>(request.value + header, count)) {
        engines.push_back(card.findI915Engine(each.engine_class, each.engine_instance));
        require(engines.back() || (each.engine_class == UINT16_MAX && each.engine_instance == UINT16_MAX),
                ENOENT);
    }
    forEachExtension(
        caller, caller.read<std::uint64_t>(request.value), [&](std::uint32_t name, std::uint64_t at) {
            require(name <= I915_CONTEXT_ENGINES_EXT_PARALLEL_SUBMIT);
            require(name == I915_CONTEXT_ENGINES_EXT_LOAD_BALANCE, ENODEV);
            const auto balance = caller.read<i915_context_engines_load_balance>(at);
            require(balance.engine_index < count);
            require(!engines[balance.engine_index], EEXIST);
            require(zero(balance.flags, balance.mbz64));
            // The first sibling takes all the load.
            std::optional<Engine> &place = engines[balance.engine_index];
            for (const Named &each : caller.readArray<Named>(at + sizeof balance, balance.num_siblings)) {
                const std::optional<Engine> sibling =
                    card.findI915Engine(each.engine_class, each.engine_instance);
                require(sibling && (!place || place->type == sibling->type));
                place = place ? place : sibling;
            }
        });
    of.engines = std::move(engines);
}

void I915Client::setParameter(const Caller &caller, Context &of, const drm_i915_gem_context_param &request) {
    const auto value = static_cast<std::int64_t>(request.value);
    switch (request.param) {
    case I915_CONTEXT_PARAM_ENGINES:
        require(!of.settled);
        return setEngines(caller, of, request);
    case I915_CONTEXT_PARAM_VM:
        require(!of.settled && request.size == 0);
        require(request.value >> 32 == 0, ENOENT);
        of.vm = addressSpaces_.at(request.value);
        return;
    case I915_CONTEXT_PARAM_LOW_LATENCY:
        return require(!of.settled && !card.onPrelim());
    case I915_CONTEXT_PARAM_SSEU:
        throw Errno{ENODEV};
    case I915_CONTEXT_PARAM_PROTECTED_CONTENT:
        require(!of.settled);
        return require(value == 0, ENODEV);
    case I915_CONTEXT_PARAM_PRIORITY:
        require(request.size == 0);
        require(value >= I915_CONTEXT_MIN_USER_PRIORITY && value <= I915_CONTEXT_MAX_USER_PRIORITY);
        require(value <= I915_CONTEXT_DEFAULT_PRIORITY || caller.privileged(), EPERM);
        of.parameters[request.param] = request.value;
        for (const auto &[place, queue] : of.queues)
            queue->setPriority(of.priority());
        return;
    case prelim::runAlone:
        return require(card.onPrelim());
    default:
        require(request.param != I915_CONTEXT_PARAM_PERSISTENCE || !value || !of.longRunning);
        require(request.size == 0 && of.parameters.contains(request.param));
        require(request.param != I915_CONTEXT_PARAM_BANNABLE || value || caller.privileged(), EPERM);
        of.parameters[request.param] = value != 0;
        of.record->bannable = of.parameters[I915_CONTEXT_PARAM_BANNABLE];
        of.record->recoverable = of.parameters[I915_CONTEXT_PARAM_RECOVERABLE];
    }
}

Reply I915Client::reportResets(const Caller &caller, drm_i915_reset_stats &request) {
    require(zero(request.flags, request.pad));
    request.batch_active = settledContext(request.ctx_id).record->hangsNs.size();
    request.batch_pending = 0;
    request.reset_count = caller.privileged() ? binding->engineResets : 0;
    return 0;
}

Queue &I915Client::selectQueue(Context &of, std::uint64_t flags) {
    // Intel's i915 has no watchdog.
    const std::int64_t requestTimeoutNs = card.onPrelim() ? 0 : 20'000'000'000;
    constexpr std::int64_t frequentHangsNs = 120'000'000'000;
    constexpr std::array legacyRings{render, render, video, copy, videoEnhance};
    unsigned place = flags & I915_EXEC_RING_MASK;
    std::optional<Engine> engine;
    if (of.engines) {
        require(place < of.engines->size());
        engine = (*of.engines)[place];
    } else {
        const unsigned videoRing = (flags & I915_EXEC_BSD_MASK) >> I915_EXEC_BSD_SHIFT;
        require(place < legacyRings.size() && videoRing <= (place == I915_EXEC_BSD ? 2 : 0));
        const unsigned instance = videoRing == 2 && card.gpu().engines[video] > 1;
        engine = card.findI915Engine(legacyRings[place], instance);
        place = 2 * legacyRings[place] + instance;
    }
    require(engine.has_value());
    std::shared_ptr<Queue> &queue = of.queues[place];
    if (queue)
        return *queue;
    const auto blame = [record = of.record, &clock = machine.clock] {
        std::vector<std::int64_t> &hangs = record->hangsNs;
        hangs.push_back(clock.now());
        const bool frequent = hangs.size() >= 3 && hangs.back() - hangs[hangs.size() - 3] < frequentHangsNs;
        record->banned = record->bannable && (!record->recoverable || frequent);
        return record->banned;
    };
    queue = std::make_shared<Queue>(machine, card, usage, engine,
                                    Queue::Policy{requestTimeoutNs, true, blame, of.priority()});
    return *queue;
}

} // namespace nadir::emulator
