// The client beside a helper that misbehaves: here a shell script.

#include "compiler/client.h"
#include "compiler/protocol.h"
#include "compiler/seal.h"
#include "compiler/tools.h"
#include "expect_error.h"
#include "small_module.h"
#include "support/temporary_folder.h"

namespace nadir::compiler {
namespace {

class CompilerClient : public testing::Test {
protected:
    void install(const std::string &script) const {
        tools.write(translatorName, "");
        std::filesystem::permissions(tools.write(helperName, "#!/bin/sh\n" + script),
                                     std::filesystem::perms::owner_all);
    }

    void compile() const {
        Client(settings, tools.path())
            .compile("baseline", {.parts = {{.spirv = {std::string(SmallModule().bytes())}}}});
    }

    const TemporaryFolder tools;
    Settings settings;
};

TEST_F(CompilerClient, SaysWhichProgramIsMissing) {
    EXPECT_ERROR(compile(), MODULE_BUILD_FAILURE, "the compiler is not installed");
}

TEST_F(CompilerClient, TakesNoReplyThatIsCutShort) {
    install("printf 'half of a reply, and no checksum'; kill -KILL $$");
    EXPECT_ERROR(compile(), MODULE_BUILD_FAILURE, "ended without a result");
}

TEST_F(CompilerClient, TakesAndCachesOnlyTheReplyOfItsOwnBuild) {
    const TemporaryFolder cache;
    settings.cacheDirectory = cache.path();
    settings.cacheBytes = 1 << 20;
    const auto answer = [&](const std::string &start) {
        install("/bin/cat " + tools.write("reply", start + seal("code")).native());
        compile();
    };
    EXPECT_ERROR(answer("nadir build 0123\n"), MODULE_BUILD_FAILURE, "start the program again");
    EXPECT_ERROR(answer(""), MODULE_BUILD_FAILURE, "start the program again");
    install("echo 'error: the compiled code ends inside a field' >&2");
    EXPECT_ERROR(compile(), MODULE_BUILD_FAILURE, "start the program again");
    EXPECT_TRUE(is_empty(cache.path()));
    answer(std::string(greeting()));
    EXPECT_FALSE(is_empty(cache.path()));
}

TEST_F(CompilerClient, KeepsEscapeCodesOutOfTheLog) {
    install(R"(printf 'bad\033[2Jname' >&2)");
    EXPECT_ERROR(compile(), MODULE_BUILD_FAILURE, "bad?[2Jname");
}

TEST_F(CompilerClient, StopsAHelperThatHangs) {
    install("/bin/sleep 1000");
    settings.buildTimeout = {};
    EXPECT_ERROR(compile(), MODULE_BUILD_FAILURE, "NADIR_BUILD_TIMEOUT");
}

} // namespace
} // namespace nadir::compiler
