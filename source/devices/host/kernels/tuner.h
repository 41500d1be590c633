// Hot kernels are compiled again while the program runs, and the fastest code is kept.
//
// A form is hot once its launches have taken some milliseconds. It is then compiled for the facts that those
// launches have shared: integer arguments, and the numbers of groups. The launches that match these facts are
// a regime. Every launch is checked against them, and one that matches no regime runs the plain form.
//
// The compiler also suggests variants, such as other numbers of lanes. They are compiled one after another,
// on a thread that no launch waits for. Each takes turns with the best code so far, on the program's own
// launches, and the faster stays. All of them give the same results.
//
// A compilation starts only when the kernel has run for as long as those before it took, so a short program
// pays little. The regimes and the variants are few, so the memory is bounded.
#pragma once

#include "backend/launch.h"
#include "base/settings.h"
#include "compiler/host_image.h"
#include "os_interface/clock.h"

#include <deque>
#include <mutex>

namespace nadir::host {

struct KernelForm;

/// The code that runs one launch.
struct Choice {
    const KernelForm *form = nullptr;
    /// If not null, it runs the groups that it can, and `form` the rest.
    const KernelForm *interior = nullptr;
};

/// Compares a rival with the best code so far, in rounds of four launches.
class Trial {
public:
    /// The rival wins if it takes less than this share of the time.
    explicit Trial(double mostShare) : mostShare_(mostShare) {}

    /// It has the first and the last of a round, as programs often alternate between two kinds of launch.
    bool isRivalsTurn() const { return turn_ == 0 || turn_ == 3; }
    /// Takes the time of the turn. Once that decides the trial, says whether the rival has won.
    std::optional<bool> record(os::Clock::duration time);

private:
    double mostShare_;
    unsigned turn_ = 0;
    os::Clock::duration rivalTime_{}, bestTime_{};
    /// Of the rounds so far, sorted.
    std::vector<double> ratios_;
    os::Clock::duration total_{};
};

/// One for each plain form that may be tuned. Any thread may use it.
class Tuner {
public:
    /// Gives a form that lives as long as the tuner, or null if there is no room for it. It may throw.
    using Compile = std::function<const KernelForm *(const compiler::HostTuning &)>;

    /// `integers` says where the kernel's are. Those and the name must outlive the tuner.
    Tuner(const std::string &name, const KernelForm &plain, std::span<const compiler::HostInteger> integers,
          Tuning mode, Compile compile)
        : name_(name), plain_(plain), integers_(integers), mode_(mode), compile_(std::move(compile)) {}

    /// Calls `run` with the Choice for the launch. The launch's program owns the tuner.
    template <class Run>
    void run(const backend::Launch &launch, const Run &run) noexcept {
        const Turn turn = begin(launch);
        const os::Deadline start = turn.isTimed ? os::Clock::now() : os::Deadline();
        run(turn.choice);
        if (turn.isTimed)
            end(launch, turn, os::Clock::now() - start);
    }

private:
    /// A regime starts with this, and the form for it brings the compiler's suggestions.
    static constexpr std::array<compiler::HostVariant, 1> noChange{};

    struct Regime {
        compiler::HostFacts facts;
        Choice best;
        compiler::HostVariant bestVariant;
        /// Its form is null unless it is on trial.
        Choice rival;
        compiler::HostVariant rivalVariant;
        Trial trial{1};
        /// Changes to the best variant.
        std::span<const compiler::HostVariant> untried = noChange;
    };

    struct Turn {
        Choice choice;
        Regime *regime = nullptr;
        bool isTimed = false;
        bool isRival = false;
    };

    Turn begin(const backend::Launch &launch) noexcept;
    void end(const backend::Launch &launch, const Turn &turn, os::Clock::duration time) noexcept;
    Regime *findRegime(const backend::Launch &launch);
    void observe(const backend::Launch &launch);
    Regime &addRegime();
    void compileInBackground(const backend::Launch &launch, Regime &regime);
    /// Compiles the first untried variant, and puts it on trial. The lock is released meanwhile.
    void compileNext(Regime &regime, std::unique_lock<std::mutex> &lock);

    const std::string &name_;
    const KernelForm &plain_;
    const std::span<const compiler::HostInteger> integers_;
    const Tuning mode_;
    const Compile compile_;

    std::mutex mutex_;
    std::deque<Regime> regimes_;
    /// Of the launches that have matched no regime: since the last was added, and ever.
    std::optional<compiler::HostFacts> recent_, lasting_;
    unsigned recentLaunches_ = 0;
    os::Clock::duration recentTime_{};
    /// The time of launches less that of compilations.
    os::Clock::duration credit_{};
    bool isCompiling_ = false;
};

} // namespace nadir::host
