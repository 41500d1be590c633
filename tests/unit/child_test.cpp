#include "expect_error.h"
#include "os_interface/process.h"

#include <sys/wait.h>

#include <csignal>
#include <future>

namespace nadir::os {
namespace {

ChildResult shell(const std::string &script, std::string_view input = "", Deadline deadline = never) {
    return runChild({"/bin/sh", "-c", script}, input, deadline, 8 << 20);
}

TEST(Child, ExchangesMoreThanASocketHolds) {
    const std::string input(4 << 20, 'x');
    const ChildResult result = shell("echo note >&2; /bin/cat", input);
    EXPECT_EQ(result.end, ChildResult::End::Finished);
    EXPECT_TRUE(result.output == input);
    EXPECT_EQ(result.diagnostics, "note\n");
}

TEST(Child, MayBeHiddenFromTheApplication) {
    ChildResult result;
    auto hidden = std::async(std::launch::async, [&] {
        withChildrenHidden([&] { result = shell("/bin/sleep 0.05; echo done"); });
    });
    while (hidden.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
        ASSERT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
    hidden.get();
    EXPECT_EQ(result.output, "done\n");
    EXPECT_ERROR(withChildrenHidden([] { fail(ZE_RESULT_ERROR_INVALID_SIZE, "too long"); }), INVALID_SIZE,
                 "too long");
}

TEST(Child, RaisesNoSignalWhenItReadsNothing) {
    EXPECT_EQ(shell("echo done", std::string(4 << 20, 'x')).output, "done\n");
}

TEST(Child, IsStoppedAtTheDeadlineOrTheOutputLimit) {
    EXPECT_EQ(shell("/bin/sleep 1000", "", Clock::now() + std::chrono::milliseconds(20)).end,
              ChildResult::End::TimedOut);
    EXPECT_EQ(shell("/bin/cat /dev/zero").end, ChildResult::End::SaidTooMuch);
}

TEST(Child, IsOverWhenItEndsThoughAnotherHoldsItsStreams) {
    const ChildResult result = shell("/bin/sleep 20 & echo $!", "", Clock::now() + std::chrono::seconds(10));
    ASSERT_EQ(result.end, ChildResult::End::Finished);
    kill(std::stoi(result.output), SIGKILL);
}

TEST(Child, GetsItsArgumentsAsText) {
    EXPECT_EQ(runChild({"/bin/echo", "$(id); 'a b'"}, "", never, 100).output, "$(id); 'a b'\n");
}

TEST(Child, IsAnErrorIfItCannotStart) {
    EXPECT_ERROR(runChild({"/no/such/program"}, "", never, 1), NOT_AVAILABLE, "/no/such/program");
}

} // namespace
} // namespace nadir::os
