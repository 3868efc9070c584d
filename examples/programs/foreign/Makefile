# Builds samples for Windows and Arm, and static libraries, with stand-ins for the CUDA runtime. See scripts/samples.
SAMPLES = $(abspath ../../../build/samples)
OUT = $(SAMPLES)/foreign
RECORDER = $(abspath ../../../runtime/test/recorder.c)
WARNINGS = -Wall -Wextra -Werror
MINGW = x86_64-w64-mingw32-gcc $(WARNINGS) -Wa,-I$(OUT),-I$(SAMPLES)
ARM = aarch64-linux-gnu-g++
COMPILE = $(NVCC) -arch=sm_$(ARCH) --extended-lambda -Xcompiler -Wall,-Wextra,-Werror -I$(SAMPLES) -c
FOR_ARM = -ccbin $(ARM) --target-directory x86_64-linux
EXPORTING_STUBS = --device-entity-has-hidden-visibility=false -static-global-template-stub=false
LIBRARY = -DAS_LIBRARY -Xcompiler -fPIC $(EXPORTING_STUBS)

WINDOWS = sample.dll sample.exe debug.dll guarded.dll windows_host.exe
ARM_PROGRAMS = arm-basic.so arm-lld.so arm-embedded.so arm-strings.so arm-fixed arm-host
ARCHIVES = libvendor.a libvendor-arm.a customer.o separate.o

all: $(addprefix $(OUT)/,$(WINDOWS) $(ARM_PROGRAMS) $(ARCHIVES))

$(OUT)/kernels.fatbin: kernels.cu Makefile | $(OUT)
	$(NVCC) -arch=sm_$(ARCH) -lineinfo -fatbin $< -o $@

$(OUT)/cudart64_12.dll: $(RECORDER) | $(OUT)
	$(MINGW) -shared $< -Wl,--out-implib,$(OUT)/cudart.lib -o $@

$(OUT)/resource.o: Makefile | $(OUT)
	echo 'GREETING RCDATA { "hello" }' | x86_64-w64-mingw32-windres -o $@

WINDOWS_PARTS = windows.c $(OUT)/resource.o $(OUT)/cudart64_12.dll

$(OUT)/sample.dll: $(WINDOWS_PARTS) $(OUT)/kernels.fatbin
	$(MINGW) -O2 -s -shared $(WINDOWS_PARTS) -o $@

$(OUT)/debug.dll: $(WINDOWS_PARTS) $(OUT)/kernels.fatbin
	$(MINGW) -g -shared $(WINDOWS_PARTS) -o $@

$(OUT)/sample.exe: $(WINDOWS_PARTS) $(OUT)/kernels.fatbin
	$(MINGW) -O2 -DEXECUTABLE $(WINDOWS_PARTS) -o $@

$(OUT)/guarded.dll: windows.c $(OUT)/kernels.fatbin $(OUT)/cudart64_12.dll
	$(ZIG) clang --target=x86_64-windows-msvc $(WARNINGS) -O2 -DWITHOUT_RUNTIME -Xclang -cfguard-no-checks -I$(OUT) -I$(SAMPLES) \
		-c $< -o $(OUT)/guarded.obj
	$(ZIG) lld-link -lldmingw -dll -entry:start -guard:cf -debug -pdbaltpath:'C:\secret_project\out\guarded.pdb' \
		$(OUT)/guarded.obj $(OUT)/cudart.lib -out:$@

$(OUT)/windows_host.exe: windows_host.c | $(OUT)
	$(MINGW) $< -o $@

# $(call object,NAME,SOURCE,FLAGS)
define object
$(OUT)/$1.o: ../$2 ../report.cuh Makefile | $(OUT)
	$(COMPILE) $3 $$< -o $$@
endef

$(eval $(call object,arm-basic,basic.cu,$(FOR_ARM) $(LIBRARY) -O2 -g))
$(eval $(call object,arm-fixed,basic.cu,$(FOR_ARM) -Xcompiler -fno-pie))
$(eval $(call object,arm-embedded,embedded.cu,$(FOR_ARM) $(LIBRARY) -O2))
$(eval $(call object,arm-strings,shared_strings.cu,$(FOR_ARM) $(LIBRARY) -Xcompiler -Os))
$(eval $(call object,basic,basic.cu,$(LIBRARY) -O2 -g -lineinfo -Xcompiler -ffunction-sections -Xcompiler -fdata-sections))
$(eval $(call object,embedded,embedded.cu,$(LIBRARY) -O2 -Dsample_main=embedded_main))
$(eval $(call object,strings,shared_strings.cu,$(LIBRARY) -Dsample_main=strings_main))
$(eval $(call object,customer,customer.cu,$(LIBRARY) -g))
$(eval $(call object,separate,separate_part.cu,-rdc=true))

# The recorder, and an empty function for whatever else the samples take from CUDA.
$(OUT)/libarm-cudart.so: $(RECORDER) $(addprefix $(OUT)/arm-,basic.o fixed.o embedded.o strings.o)
	aarch64-linux-gnu-nm -u $(filter %.o,$^) | grep -oE '\b(__)?cu(da)?[A-Z]\w+' | sort -u | \
		sed 's/.*/__attribute__((weak)) void &(void) {}/' >$(OUT)/arm-stubs.c
	aarch64-linux-gnu-gcc $(WARNINGS) -shared -fPIC $< $(OUT)/arm-stubs.c -o $@

ARM_RUNTIME = -L$(OUT) -Wl,--no-as-needed -larm-cudart

$(OUT)/arm-%.so: $(OUT)/arm-%.o $(OUT)/libarm-cudart.so
	$(ARM) -shared $< $(ARM_RUNTIME) -o $@

$(OUT)/arm-lld.so: $(OUT)/arm-basic.o $(OUT)/libarm-cudart.so
	mkdir -p $(OUT)/lld && ln -sf "$$(command -v ld.lld)" $(OUT)/lld
	$(ARM) -shared -fuse-ld=lld -B$(OUT)/lld -s $< $(ARM_RUNTIME) -o $@

$(OUT)/arm-fixed: $(OUT)/arm-fixed.o $(OUT)/libarm-cudart.so
	$(ARM) -no-pie $< $(ARM_RUNTIME) -o $@

$(OUT)/arm-host: ../host.c $(OUT)/libarm-cudart.so
	aarch64-linux-gnu-gcc $(WARNINGS) $< $(ARM_RUNTIME) -o $@

$(OUT)/libvendor.a: $(addprefix $(OUT)/,basic.o embedded.o strings.o customer.o)
	rm -f $@ && ar rcD $@ $^

$(OUT)/libvendor-arm.a: $(OUT)/arm-basic.o
	rm -f $@ && aarch64-linux-gnu-ar rcD $@ $^

$(OUT):
	mkdir -p $@

.PHONY: all
