.PHONY: trace
trace:
	stubgen build kernels.h --library kernels --profile profile.toml --fake
	$(CXX) launcher.cpp $$(PKG_CONFIG_PATH=build/lib64/pkgconfig pkg-config --cflags --libs kernels) -o build/launcher
	rm -f build/trace.jsonl
	for length in 1024 1000; do \
	    STUBGEN_ON_CALL=quiet STUBGEN_TRACE=build/trace.jsonl stubgen run --mode fake -- build/launcher $$length || exit; \
	done
	cat build/trace.jsonl
