# Nothing here knows of stubs: ASCEND_HOME_PATH may be a real toolkit or the output of stubgen build.
client: main.c
	$(CC) -I"$$ASCEND_HOME_PATH/include" main.c -L"$$ASCEND_HOME_PATH/lib64" -lascendcl -o $@
