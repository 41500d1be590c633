#include "devices/host/kernels/kernel_forms.h"

#include <gmock/gmock.h>

#include <cstring>
#include <list>
#include <thread>

namespace nadir::host {
namespace {

using namespace std::chrono_literals;
using compiler::HostTuning;
using testing::ElementsAre;

/// Feeds a trial until it is decided. The nth launch takes `work(n)`, and `share` of that in the rival.
bool rivalWins(double share, const std::function<std::chrono::microseconds(unsigned)> &work) {
    Trial trial(0.95);
    for (unsigned launch = 0;; ++launch) {
        const auto time = work(launch) * (trial.isRivalsTurn() ? share : 1);
        if (const auto hasWon = trial.record(duration_cast<os::Clock::duration>(time)))
            return *hasWon;
    }
}

TEST(Trial, IsWonOnlyByARivalThatIsClearlyFaster) {
    for (const auto time : {5us, 500us, 50'000us}) {
        const auto steady = [=](unsigned) { return time; };
        EXPECT_TRUE(rivalWins(0.9, steady));
        EXPECT_FALSE(rivalWins(0.99, steady));
        EXPECT_FALSE(rivalWins(3, steady));
    }
}

TEST(Trial, IsNotFooledByLaunchesThatAlternate) {
    for (const unsigned longOne : {0U, 1U}) {
        const auto alternating = [=](unsigned launch) { return launch % 2 == longOne ? 2000us : 1000us; };
        EXPECT_FALSE(rivalWins(1.2, alternating));
        EXPECT_TRUE(rivalWins(0.8, alternating));
    }
}

class Tuners : public testing::Test {
protected:
    KernelForm &makeForm(const std::optional<HostTuning> &tuning) {
        compiler::HostCode code{.image = {.totalBytes = compiler::HostImage::pageBytes}};
        code.suggestions = {{.isInterior = true}, {.lanes = 1}};
        return forms.emplace_back(compiler::HostShape{.tuning = tuning}, code, map, nullptr);
    }

    void makeTuner(Tuning mode) {
        tuner = std::make_unique<Tuner>(name, plain, integers, mode,
                                        [this](const HostTuning &tuning) -> const KernelForm * {
                                            if (compilerFails)
                                                throw std::runtime_error("no compiler");
                                            return &makeForm(tuning);
                                        });
    }

    Choice launch(std::array<int32_t, 2> arguments, os::Clock::duration time = {}) {
        backend::Launch launch{.groupCount = {8, 1, 1},
                               .arguments = std::vector<std::byte>(sizeof arguments)};
        std::memcpy(launch.arguments.data(), arguments.data(), sizeof arguments);
        Choice chosen;
        tuner->run(launch, [&](const Choice &choice) {
            chosen = choice;
            std::this_thread::sleep_for(time);
        });
        return chosen;
    }

    static HostTuning tuningOf(const KernelForm *form) { return form->shape.tuning.value_or(HostTuning()); }

    static std::vector<int64_t> valuesIn(const Choice &choice) {
        std::vector<int64_t> values;
        for (const compiler::HostInteger &integer : tuningOf(choice.form).facts.integers)
            values.push_back(integer.value);
        return values;
    }

    const std::string name = "kernel";
    const std::array<compiler::HostInteger, 2> integers{{{0, 4}, {4, 4}}};
    CodeMap map;
    std::list<KernelForm> forms;
    const KernelForm &plain = makeForm({});
    bool compilerFails = false;
    std::unique_ptr<Tuner> tuner;
};

TEST_F(Tuners, CompileAHotKernelForWhatItsLaunchesShare) {
    makeTuner(Tuning::On);
    Choice choice{&plain};
    for (int32_t step = 0; choice.form == &plain; ++step)
        choice = launch({-7, step}, 2ms);
    EXPECT_THAT(valuesIn(choice), ElementsAre(-7));
    EXPECT_EQ(launch({7, 0}).form, &plain);
}

TEST_F(Tuners, KeepLargeIntegersOutOfTheCode) {
    makeTuner(Tuning::Eager);
    EXPECT_THAT(valuesIn(launch({0x5eed'5eed, 3})), ElementsAre(3));
}

TEST_F(Tuners, BuildEachVariantOnTheBestSoFar) {
    makeTuner(Tuning::Eager);
    const KernelForm *first = launch({1, 2}).form;
    launch({1, 2});
    const Choice last = launch({1, 2});
    EXPECT_EQ(last.form, first);
    EXPECT_EQ(tuningOf(last.interior).variant, (compiler::HostVariant{.lanes = 1, .isInterior = true}));
}

TEST_F(Tuners, EndWithAFormForAnyArguments) {
    makeTuner(Tuning::Eager);
    EXPECT_THAT(valuesIn(launch({5, 0})), ElementsAre(5, 0));
    EXPECT_THAT(valuesIn(launch({5, 1})), ElementsAre(5, 1));
    EXPECT_THAT(valuesIn(launch({5, 2})), ElementsAre(5));
    for (int32_t value = 6; value < 100; ++value)
        EXPECT_THAT(valuesIn(launch({value, value})), ElementsAre());
    EXPECT_EQ(forms.size(), 7);
}

TEST_F(Tuners, GoOnWithThePlainFormIfTheCompilerFails) {
    compilerFails = true;
    makeTuner(Tuning::Eager);
    EXPECT_EQ(launch({1, 2}).form, &plain);
    EXPECT_EQ(launch({1, 2}).form, &plain);
}

} // namespace
} // namespace nadir::host
