# Builds each sample in the ways that CUDA programs are linked: make -C examples/programs OUT=folder
OUT ?= ../../build/samples
NVCC ?= nvcc
# Optional: an older toolkit, whose cubins and compression differ.
OLD_NVCC ?=
ARCH ?= 90

FLAGS = --extended-lambda -Xcompiler -Wall,-Wextra,-Werror
BOTH = -arch=sm_$(ARCH)
SASS_ONLY = -gencode arch=compute_$(ARCH),code=sm_$(ARCH)
PTX_ONLY = -gencode arch=compute_80,code=compute_80
LIBRARY = -shared -Xcompiler -fPIC -DAS_LIBRARY
SHARED = -cudart shared
# As CUDA 11 and 12 do unasked.
EXPORTING_STUBS = --device-entity-has-hidden-visibility=false -static-global-template-stub=false
FIXED = -Xcompiler -fno-pie,-no-pie
DRIVER = -L$(dir $(realpath $(shell command -v $(NVCC))))../targets/x86_64-linux/lib/stubs -lcuda

# $(call sample,NAME,SOURCES,FLAGS[,COMPILER])
define sample
all: $(OUT)/$1
$(OUT)/$1: $2 report.cuh Makefile | $(OUT)
	$(or $4,$(NVCC)) $(FLAGS) -I$(OUT) $(filter %.cu,$2) $3 -o $$@
endef

COMMA := ,
RDC = -rdc=true
TWO_PARTS = separate.cu separate_part.cu

all: $(OUT)/host $(OUT)/parts/libcustomer.so $(OUT)/parts/libunlinked.so

$(eval $(call sample,static-pie,basic.cu,$(BOTH)))
$(eval $(call sample,static-fixed-stripped,basic.cu,$(BOTH) -O2 $(FIXED) -Xlinker -s))
$(eval $(call sample,shared-pie-debug,basic.cu,$(BOTH) $(SHARED) -g -G))
$(eval $(call sample,shared-fixed,basic.cu,$(BOTH) $(SHARED) $(FIXED) -lineinfo))
$(eval $(call sample,ptx-only,basic.cu,$(PTX_ONLY) $(SHARED) -O2 -lineinfo))
$(eval $(call sample,ptx-only-debug,basic.cu,$(PTX_ONLY) $(SHARED) -G))
$(eval $(call sample,libstatic-stripped.so,basic.cu,$(SASS_ONLY) $(LIBRARY) -O2 -Xlinker -s))
$(eval $(call sample,libshared.so,basic.cu,$(BOTH) -gencode arch=compute_100$(COMMA)code=sm_100 \
	-gencode arch=compute_80$(COMMA)code=sm_80 $(LIBRARY) $(SHARED) -O2 -g -lineinfo -Xlinker --build-id))
$(eval $(call sample,libgold.so,basic.cu,$(BOTH) $(LIBRARY) $(SHARED) $(EXPORTING_STUBS) \
	-Xcompiler -Os$(COMMA)-fuse-ld=gold))
$(eval $(call sample,liblld.so,basic.cu,$(BOTH) $(LIBRARY) $(SHARED) $(EXPORTING_STUBS) -O3 \
	-Xcompiler -fuse-ld=lld$(COMMA)-fno-plt$(COMMA)-fcf-protection -Xlinker -O2))
$(eval $(call sample,separate,$(TWO_PARTS),$(BOTH) $(RDC)))
$(eval $(call sample,separate-ptx,$(TWO_PARTS),-gencode 'arch=compute_80$(COMMA)code=[sm_80$(COMMA)compute_80]' $(RDC) $(SHARED)))
$(eval $(call sample,libseparate.so,$(TWO_PARTS),$(BOTH) $(RDC) $(LIBRARY) $(SHARED) -O2 -lineinfo \
	$(EXPORTING_STUBS) -Xlinker -z$(COMMA)pack-relative-relocs))
$(eval $(call sample,link-time-optimised,$(TWO_PARTS),$(BOTH) $(RDC) $(SHARED) -dlto))
$(eval $(call sample,managed,managed.cu,$(BOTH) -O2))
$(eval $(call sample,libmanaged.so,managed.cu,$(BOTH) $(LIBRARY) $(SHARED) -O2))
$(eval $(call sample,libtexture.so,texture.cu,$(BOTH) $(LIBRARY) $(SHARED) -O2))
$(eval $(call sample,libnested.so,nested.cu,$(BOTH) $(RDC) $(LIBRARY) $(SHARED) -O2))
$(eval $(call sample,asserting,asserting.cu,$(BOTH) $(SHARED)))
$(eval $(call sample,asserting-sass,asserting.cu,$(SASS_ONLY) $(SHARED) -G))
$(eval $(call sample,libembedded.so,embedded.cu $(OUT)/embedded_images.h,$(BOTH) $(LIBRARY) $(SHARED) -O2 $(DRIVER)))
$(eval $(call sample,libstrings.so,shared_strings.cu shared_strings_twin.cu,$(BOTH) $(LIBRARY) $(SHARED) -Xcompiler -Os \
	$(EXPORTING_STUBS) -Xlinker --hash-style=both))
ifneq ($(OLD_NVCC),)
$(eval $(call sample,old-static,basic.cu,$(BOTH) -O2 -lineinfo,$(OLD_NVCC)))
$(eval $(call sample,old-nested,nested.cu,$(BOTH) $(RDC),$(OLD_NVCC)))
$(eval $(call sample,old-texture,texture.cu,$(BOTH),$(OLD_NVCC)))
endif

# Not programs: one imports a launch stub, and the other still needs the device linker.
$(OUT)/parts/libcustomer.so: customer.cu Makefile | $(OUT)
	$(NVCC) $(FLAGS) $(BOTH) $(LIBRARY) $(SHARED) $(EXPORTING_STUBS) $< -o $@

$(OUT)/parts/libunlinked.so: separate_part.cu Makefile | $(OUT)
	$(NVCC) $(FLAGS) $(BOTH) $(RDC) $(LIBRARY) $(SHARED) --no-device-link $< -o $@

$(OUT)/wave.%: embedded_kernel.cu Makefile | $(OUT)
	$(NVCC) $(BOTH) -lineinfo -$* $< -o $@

# PTX is loaded as a C string, so every array gets a closing zero.
$(OUT)/embedded_images.h: $(OUT)/wave.fatbin $(OUT)/wave.cubin $(OUT)/wave.ptx
	for kind in fatbin cubin ptx; do \
		echo "alignas(8) static const unsigned char wave_$$kind[] = {"; \
		od -An -v -tu1 "$(OUT)/wave.$$kind" | sed 's/[0-9]\+/&,/g'; \
		echo "0};"; \
	done >$@

$(OUT)/host: host.c | $(OUT)
	$(CC) -Wall -Wextra -Werror $< -ldl -o $@

$(OUT):
	mkdir -p $@/parts

.PHONY: all
