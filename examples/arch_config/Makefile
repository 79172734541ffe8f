.PHONY: test
test:
	stubgen build $(or $(HEADERS),$(error set HEADERS: see README.md)) --override overrides.cpp
	$(CXX) operator.cpp $$(PKG_CONFIG_PATH=build/lib64/pkgconfig pkg-config --cflags --libs ops_base register) -o build/operator
	STUBGEN_ON_CALL=quiet stubgen run --mode fake -- build/operator > build/registered.txt
	cat build/registered.txt
	diff expected.txt build/registered.txt
