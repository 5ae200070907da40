# `toolbay build` makes the plugin. This runs its unit test, without WebAssembly.
SDK = .toolbay/plugins/sdk/c

.PHONY: check
check:
	$(CC) $(CFLAGS) -I$(SDK) test.c $$(find src -name "*.c") $(SDK)/*.c -lm -o .toolbay/test
	.toolbay/test
