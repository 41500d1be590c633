// Calls every function with seeded mixtures of sound and bad arguments: handles that are null, released or of
// another type, null pointers, and numbers from 0 to the largest. It goes past the loader, which follows any
// handle. No call may crash, each must refuse a handle that is not its type's, and each refusal must have a
// sentence.

#include "opencl/fixture.h"
#include "opencl/functions.h"

#include <random>

namespace {

template <class T, class... Others>
constexpr bool isOneOf = (std::is_same_v<T, Others> || ...);

template <class T>
constexpr bool isHandle = isOneOf<T, cl_platform_id, cl_device_id, cl_context, cl_command_queue, cl_mem,
                                  cl_sampler, cl_program, cl_kernel, cl_event>;

class OpenClSweep : public OpenCl {
protected:
    OpenClSweep() {
        queue.enqueueMarkerWithWaitList(nullptr, &event_);
        keptEvent_ = event_;
        released_ = cl::UserEvent(context)();
    }

    const cl_icd_dispatch &table() const { return **reinterpret_cast<cl_icd_dispatch *const *>(context()); }

    template <class Result, class... Parameters>
    void sweep(const std::string &name, Result (*function)(Parameters...)) {
        ASSERT_NE(function, nullptr) << name;
        name_ = name;
        for (int round = 0; round < 300 && !HasFailure(); ++round) {
            std::ranges::fill(zeros_, 0);
            hasForeignHandle_ = false;
            code_ = CL_SUCCESS;
            takeSentence();
            const std::tuple<Parameters...> arguments{choose<Parameters>()...};
            bool hasFailed = true;
            if constexpr (std::is_void_v<Result>) {
                std::apply(function, arguments);
            } else if constexpr (const Result result = std::apply(function, arguments);
                                 std::is_pointer_v<Result>) {
                hasFailed = result == nullptr;
                if (code_ != CL_SUCCESS && name != "clLinkProgram") {
                    EXPECT_EQ(result, nullptr) << name << " in round " << round;
                }
                if constexpr (isHandle<Result>)
                    if (result != nullptr)
                        cl::detail::ReferenceHandler<Result>::release(result);
            } else {
                code_ = result;
                hasFailed = result != CL_SUCCESS;
            }
            EXPECT_TRUE(hasFailed || !hasForeignHandle_) << name << " in round " << round;
            if (code_ != CL_SUCCESS && startsWithOwnObject(arguments)) {
                EXPECT_THAT(takeSentence(), testing::MatchesRegex(name + ": .+")) << "in round " << round;
            }
            restore(arguments, hasFailed);
            queue.finish();
        }
    }

private:
    /// The first is the sound one, and is chosen most often.
    template <class T>
    T among(std::initializer_list<std::type_identity_t<T>> values) {
        return std::data(values)[random_() % 4 != 0 ? 0 : random_() % values.size()];
    }

    /// These functions cannot know how much of the application's own memory lies behind a pointer.
    bool isTrusting() const {
        return testing::Value(name_, testing::ContainsRegex("^clEnqueue(SVM|Mem|MigrateMemINTEL)"));
    }

    template <class Handle>
    Handle sound() {
        const cl::Memory &memory = name_.find("Image") != std::string::npos && random_() % 3 != 0
                                       ? static_cast<const cl::Memory &>(image_)
                                       : buffer_;
        return std::get<Handle>(std::tuple(platform_(), device(), context(), queue(), memory(), sampler_(),
                                           program_(), kernel_(), event_()));
    }

    template <class Handle>
    Handle chooseHandle(bool &isForeign) {
        void *other = std::is_same_v<Handle, cl_sampler> ? static_cast<void *>(buffer_()) : sampler_();
        // Another event may have taken the released one's place.
        void *stale = std::is_same_v<Handle, cl_event> ? other : released_;
        void *handle = among<void *>({sound<Handle>(), nullptr, other, stale});
        isForeign |= handle == other || handle == stale;
        return static_cast<Handle>(handle);
    }

    template <class T>
    T choose() {
        using Pointee = std::remove_const_t<std::remove_pointer_t<T>>;
        if constexpr (isHandle<T>) {
            return chooseHandle<T>(hasForeignHandle_);
        } else if constexpr (std::is_integral_v<T>) {
            constexpr T most = std::numeric_limits<T>::max();
            const T usual = static_cast<T>(random_() % 2);
            if (isTrusting())
                return among<T>({usual, 4, 8});
            return among<T>({usual, 4, 8, static_cast<T>(0x1000 + random_() % 0x300), most / 2 + 1, most});
        } else if constexpr (std::is_function_v<Pointee>) {
            return among<T>({nullptr, [](auto...) {}});
        } else if constexpr (std::is_same_v<T, const size_t *>) {
            return among<T>({ones_.data(), nullptr, zeros_.data(),
                             name_ == "clCreateProgramWithBinary" ? nullptr : largest_.data()});
        } else if constexpr (std::is_same_v<T, const char *>) {
            return among<T>({"k", nullptr, "", "-\"\n%s"});
        } else if constexpr (std::is_same_v<T, const cl_image_format *>) {
            return among<T>({&format_, nullptr, reinterpret_cast<T>(largest_.data())});
        } else if constexpr (std::is_same_v<T, cl_int *>) {
            return name_ == "clCreateProgramWithBinary" ? nullptr : among<T>({&code_, nullptr});
        } else if constexpr (isHandle<Pointee> && std::is_const_v<std::remove_pointer_t<T>>) {
            // A list ends with a null handle, whatever its count is said to be.
            bool isForeign = false;
            auto &list = lists_[nextList_++ % lists_.size()];
            list = {chooseHandle<Pointee>(isForeign), nullptr};
            return among<T>({random_() % 2 == 0 ? reinterpret_cast<T>(list.data()) : nullptr, nullptr});
        } else {
            return among<T>({reinterpret_cast<T>(zeros_.data()), nullptr});
        }
    }

    template <class... Arguments>
    bool startsWithOwnObject([[maybe_unused]] const std::tuple<Arguments...> &arguments) {
        using First = std::tuple_element_t<0, std::tuple<Arguments..., void>>;
        if constexpr (isOneOf<First, cl_context, cl_command_queue, cl_sampler, cl_program, cl_kernel,
                              cl_event>)
            return std::get<0>(arguments) == sound<First>();
        else
            return false;
    }

    /// Undoes a release.
    template <class... Arguments>
    void restore([[maybe_unused]] const std::tuple<Arguments...> &arguments,
                 [[maybe_unused]] bool hasFailed) {
        if constexpr (sizeof...(Arguments) == 1 && (isHandle<Arguments> && ...))
            if (!hasFailed && name_.starts_with("clRelease"))
                (cl::detail::ReferenceHandler<Arguments>::retain(std::get<0>(arguments)), ...);
    }

    const cl::Platform platform_ = cl::Platform::get();
    const cl::ImageFormat format_{CL_RGBA, CL_UNORM_INT8};
    const cl::Buffer buffer_{context, 0, 4096};
    const cl::Image3D image_{context, 0, format_, 4, 4, 4};
    const cl::Sampler sampler_{context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST};
    const cl::Kernel kernel_ = kernelOf("kernel void k() {}");
    const cl::Program program_ = kernel_.getInfo<CL_KERNEL_PROGRAM>();
    cl::Event event_;
    /// A second reference to each, so that one release ends none.
    std::tuple<cl::Context, cl::CommandQueue, cl::Buffer, cl::Sampler, cl::Kernel, cl::Program> kept_{
        context, queue, buffer_, sampler_, kernel_, program_};
    cl::Event keptEvent_;
    void *released_;

    std::mt19937 random_{1};
    std::string name_;
    bool hasForeignHandle_ = false;
    cl_int code_ = CL_SUCCESS;
    std::vector<size_t> zeros_ = std::vector<size_t>(1 << 16);
    const std::array<size_t, 3> ones_{1, 1, 1}, largest_{SIZE_MAX, SIZE_MAX, SIZE_MAX};
    std::array<std::array<void *, 2>, 4> lists_{};
    size_t nextList_ = 0;
};

TEST_F(OpenClSweep, EveryFunctionOfTheTable){
#define SWEEP(name) sweep(#name, table().name);
    OPENCL_FUNCTIONS(SWEEP)}

TEST_F(OpenClSweep, EveryFunctionOfAnExtension) {
#define SWEEP_BY_NAME(name)                                                                                  \
    sweep(#name, reinterpret_cast<decltype(&(name))>(table().clGetExtensionFunctionAddress(#name)));
    OPENCL_EXTENSION_FUNCTIONS(SWEEP_BY_NAME)
}

} // namespace
