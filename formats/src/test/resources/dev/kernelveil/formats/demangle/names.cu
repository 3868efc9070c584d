// The source of the names in compiled.tsv. It is compiled, never run.

static __device__ int counter;
static __device__ __noinline__ int triple(int x) { return 3 * x; }
static __global__ void hidden(int *p) { *p = triple(counter++); }

namespace {
__device__ __noinline__ int square(int x) { return x * x; }
__global__ void anonymous(int *p) { *p = square(*p); }
} // namespace

namespace imaging {
enum class Border { clamp, mirror };
template <class T, int Rank> struct Tensor {
    T *data;
    using Element = T;
    static constexpr int rank = Rank;
};
template <bool, class T = void> struct When {};
template <class T> struct When<true, T> {
    using type = T;
};

static __constant__ float weights[4];

template <class T, int Radius, Border B, bool Fast>
__global__ void blur(Tensor<const T, 2> in, Tensor<T, 2> out, const T (*taps)[2 * Radius + 1]) {
    *out.data = weights[1];
}
template <class... Ts> __global__ void gather(Ts... sources) {}
template <template <class, int> class C, class T> __global__ void fill(C<T, 3> *to, typename C<T, 3>::Element value) {}
template <class T> __global__ typename When<(T::rank > 1 && sizeof(T) <= 16)>::type flatten(T) {}
template <int (*F)(int)> __global__ void apply(int *p) { *p = F(*p); }
template <class F> __global__ void each(F f, int *p) { *p = f(*p); }

template <class T> void scale(T *p, int k) {
    each<<<1, 1>>>([=] __device__(int x) { return x + k; }, p);
    each<<<1, 1>>>([=] __host__ __device__(int x) { return x - k; }, p);
    each<<<1, 1>>>([=] __device__(int x) -> int { return x * k; }, p);
    each<<<1, 1>>>([=] __device__(auto x) { return x / k; }, p);
}

struct Source {
    virtual ~Source();
};
struct Sink {
    virtual Sink *self();
    virtual void put();
};
struct Stage : Source, virtual Sink {
    Stage(const Stage &);
    Stage *self() override;
    void put() override;
    void launch(int *p) const &;
    operator bool() const;
};
Source::~Source() {}
Stage::Stage(const Stage &) {}
Stage *Stage::self() {
    static Source only;
    return this;
}
void Stage::put() {}
void Stage::launch(int *p) const & {
    each<<<1, 1>>>([] __device__(int x) { return x; }, p);
}
Stage::operator bool() const { return true; }

struct __attribute__((abi_tag("v2"))) Plan {};
Plan plan(void (Stage::*)(int *) const &, int Stage::*, void (*)(char) noexcept) { return {}; }
template <class A, class B> auto sum(A a, B *b) -> decltype(a + b->data[0]) { return a; }
template <class... Ts> auto total(Ts... xs) -> decltype((xs + ...)) { return (xs + ...); }
} // namespace imaging

void run(int *p) {
    using namespace imaging;
    Tensor<float, 2> image{};
    hidden<<<1, 1>>>(p);
    anonymous<<<1, 1>>>(p);
    blur<float, 2, Border::mirror, true><<<1, 1>>>({}, image, nullptr);
    gather<<<1, 1>>>();
    gather<<<1, 1>>>(p, 1.0, image);
    fill<Tensor, short><<<1, 1>>>(nullptr, 0);
    flatten<<<1, 1>>>(image);
    apply<triple><<<1, 1>>>(p);
    scale(p, 1);
    sum(1, &image);
    total(1, 2L);
}
