# make            the aclnn operators, on the bundled headers
# make atb HEADERS='...'            ATB's Slice, on ATB's and CANN's headers
# make demo HEADERS='...' DEMO=...  the vendor's slice_demo.cpp, unmodified
ABI ?= 1
SLICE ?= 1,2 2,4 2,4
RUN = stubgen run --mode fake --stubs $(OUT) --
LINK_ATB = $(CXX) -D_GLIBCXX_USE_CXX11_ABI=$(ABI) -I$(OUT)/include -L$(OUT)/lib64 -L$(OUT)/nnal/atb/cxx_abi_$(ABI)/lib

.PHONY: aclnn atb demo atb-stubs

aclnn: OUT = build/aclnn
aclnn:
	stubgen build -o $(OUT) --override aclnn_overrides.cpp
	$(CXX) -I$(OUT)/include aclnn_client.cpp -L$(OUT)/lib64 -lascendcl -lnnopbase -ldl -o $(OUT)/client
	$(RUN) $(OUT)/client

atb demo atb-stubs: OUT = build/atb
atb-stubs:
	stubgen build $(or $(HEADERS),$(error set HEADERS to the folders of ATB's and CANN's headers)) -o $(OUT) \
	    --override atb_overrides.cpp

atb: atb-stubs
	$(LINK_ATB) atb_client.cpp -latb -lascendcl -o $(OUT)/client
	$(RUN) $(OUT)/client $(SLICE)

demo: atb-stubs
	$(LINK_ATB) "$(DEMO)" -latb -lascendcl -o $(OUT)/demo
	$(RUN) $(OUT)/demo
