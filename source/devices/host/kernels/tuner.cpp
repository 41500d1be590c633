#include "devices/host/kernels/tuner.h"

#include "base/lazy.h"
#include "base/log.h"
#include "base/text.h"
#include "devices/host/kernels/kernel_forms.h"
#include "os_interface/thread.h"

#include <algorithm>
#include <cstring>

namespace nadir::host {
namespace {

using namespace std::chrono_literals;
using compiler::HostFacts;
using compiler::HostInteger;

/// About half of what a compilation takes.
constexpr auto hotTime = 20ms;
/// Fewer launches do not tell an argument that stays from one that counts the steps.
constexpr unsigned hotLaunches = 3;
/// These are for the launches of their own time. One more is for what all launches have shared, and the last
/// takes nothing for granted.
constexpr size_t specificRegimes = 2;
/// Larger integers are seeds, keys and addresses. Code gains nothing from them, and goes into the cache.
constexpr int64_t largestFact = 1 << 24;

/// One kernel is compiled at a time, so that the application keeps its other cores.
struct TuningThread {
    std::atomic<bool> isBusy{false};
};

int64_t valueIn(const backend::Launch &launch, const HostInteger &integer) {
    uint64_t bits = 0;
    std::memcpy(&bits, &launch.arguments[integer.offset], integer.bytes);
    const uint32_t unused = 64 - 8 * integer.bytes;
    return static_cast<int64_t>(bits << unused) >> unused;
}

bool matches(const HostFacts &facts, const backend::Launch &launch) {
    return std::ranges::equal(facts.groupCount, launch.groupCount,
                              [](uint32_t known, uint32_t count) { return known == 0 || known == count; }) &&
           std::ranges::all_of(facts.integers,
                               [&](const HostInteger &each) { return valueIn(launch, each) == each.value; });
}

void keepShared(HostFacts &facts, const backend::Launch &launch) {
    std::erase_if(facts.integers,
                  [&](const HostInteger &each) { return valueIn(launch, each) != each.value; });
    for (size_t dimension = 0; dimension < 3; ++dimension)
        if (facts.groupCount[dimension] != launch.groupCount[dimension])
            facts.groupCount[dimension] = 0;
}

} // namespace

std::optional<bool> Trial::record(os::Clock::duration time) {
    (isRivalsTurn() ? rivalTime_ : bestTime_) += time;
    total_ += time;
    turn_ = (turn_ + 1) % 4;
    if (turn_ != 0)
        return std::nullopt;
    const double ratio =
        static_cast<double>(rivalTime_.count() + 1) / static_cast<double>(bestTime_.count() + 1);
    rivalTime_ = bestTime_ = {};
    ratios_.insert(std::ranges::upper_bound(ratios_, ratio), ratio);

    // Short launches scatter more, and the first of them fault the new code's pages in.
    constexpr double clearRatio = 1.5;
    const bool isClear = ratios_.front() > clearRatio || ratios_.back() < 1 / clearRatio;
    const size_t rounds = total_ < 2ms ? 15 : total_ < (isClear ? 10ms : 60ms) ? 3 : 1;
    if (ratios_.size() < rounds)
        return std::nullopt;
    return ratios_[ratios_.size() / 2] < mostShare_;
}

Tuner::Regime *Tuner::findRegime(const backend::Launch &launch) {
    const auto found =
        std::ranges::find_if(regimes_, [&](const Regime &regime) { return matches(regime.facts, launch); });
    return found != regimes_.end() ? &*found : nullptr;
}

void Tuner::observe(const backend::Launch &launch) {
    if (!recent_) {
        HostFacts facts{.groupCount = launch.groupCount};
        for (HostInteger integer : integers_)
            if (integer.value = valueIn(launch, integer);
                integer.value >= -largestFact && integer.value <= largestFact)
                facts.integers.push_back(integer);
        if (!lasting_)
            lasting_ = facts;
        recent_ = std::move(facts);
    }
    keepShared(*recent_, launch);
    if (lasting_)
        keepShared(*lasting_, launch);
    ++recentLaunches_;
}

Tuner::Regime &Tuner::addRegime() {
    const size_t count = regimes_.size();
    Regime &regime = regimes_.emplace_back(Regime{.best = {&plain_}});
    if (count <= specificRegimes)
        regime.facts = (count < specificRegimes ? recent_ : lasting_).value_or(HostFacts());
    recent_.reset();
    recentLaunches_ = 0;
    recentTime_ = {};
    return regime;
}

Tuner::Turn Tuner::begin(const backend::Launch &launch) noexcept try {
    std::unique_lock lock(mutex_);
    Regime *regime = findRegime(launch);
    if (mode_ == Tuning::Eager && !isCompiling_) {
        if (regime == nullptr) {
            observe(launch);
            regime = &addRegime();
        }
        if (regime->rival.form == nullptr && !regime->untried.empty())
            compileNext(*regime, lock);
    }
    if (regime == nullptr)
        return {{&plain_}, nullptr, true};
    if (regime->rival.form == nullptr)
        return {regime->best, regime, !regime->untried.empty()};
    const bool isRival = mode_ == Tuning::Eager || regime->trial.isRivalsTurn();
    return {isRival ? regime->rival : regime->best, regime, true, isRival};
} catch (const std::exception &) {
    return {{&plain_}};
}

void Tuner::end(const backend::Launch &launch, const Turn &turn, os::Clock::duration time) noexcept try {
    const std::lock_guard lock(mutex_);
    credit_ += time;
    Regime *regime = turn.regime;
    if (regime == nullptr) {
        observe(launch);
        recentTime_ += time;
        if (recentTime_ < hotTime || recentLaunches_ < hotLaunches || findRegime(launch) != nullptr)
            return;
        regime = &addRegime();
    }
    if (regime->rival.form == nullptr) {
        if (mode_ == Tuning::On && !regime->untried.empty() && !isCompiling_ && credit_.count() > 0)
            compileInBackground(launch, *regime);
        return;
    }
    // Another queue may have taken this turn meanwhile.
    if (turn.isRival != regime->trial.isRivalsTurn() && mode_ == Tuning::On)
        return;
    const std::optional<bool> hasWon = mode_ == Tuning::Eager ? true : regime->trial.record(time);
    if (!hasWon)
        return;
    log(LogLevel::Debug, text("tuning {}: the form with {} has {}", quote(name_),
                              describe(regime->rivalVariant), *hasWon ? "won" : "lost"));
    if (*hasWon) {
        regime->best = regime->rival;
        regime->bestVariant = regime->rivalVariant;
    }
    regime->rival = {};
} catch (const std::exception &) { // NOLINT(bugprone-empty-catch): a later launch tries again.
}

void Tuner::compileInBackground(const backend::Launch &launch, Regime &regime) {
    std::atomic<bool> &isBusy = perProcess<TuningThread>().isBusy;
    if (isBusy.exchange(true))
        return;
    try {
        os::startThread("nadir-tuner", {}, [this, &regime, &isBusy, owner = launch.program] {
            std::unique_lock lock(mutex_);
            compileNext(regime, lock);
            isBusy = false;
        });
        isCompiling_ = true;
    } catch (...) {
        regime.untried = {};
        isBusy = false;
        throw;
    }
}

void Tuner::compileNext(Regime &regime, std::unique_lock<std::mutex> &lock) {
    const compiler::HostVariant change = regime.untried.front();
    const compiler::HostVariant variant = regime.bestVariant.with(change);
    const bool isFirst = change == compiler::HostVariant();
    const os::Deadline start = os::Clock::now();
    isCompiling_ = true;
    lock.unlock();
    const KernelForm *form = nullptr;
    try {
        form = compile_({regime.facts, variant});
    } catch (const std::exception &error) {
        // The plain form still runs the kernel.
        log(LogLevel::Info, error.what());
    }
    lock.lock();
    isCompiling_ = false;
    credit_ -= os::Clock::now() - start;
    regime.untried = isFirst && form != nullptr ? form->code.suggestions : regime.untried.subspan(1);
    if (form == nullptr)
        return;
    regime.rival = variant.isInterior ? Choice{regime.best.form, form} : Choice{form};
    regime.rivalVariant = variant;
    // Knowing the facts seldom does harm. Any other variant has to earn its place.
    regime.trial = Trial(isFirst ? 1.05 : 0.95);
}

} // namespace nadir::host
