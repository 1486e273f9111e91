import evoboard_store; evoboard_store.start()  # `evoboard board uninstall` removes this line.
print('my own main')
