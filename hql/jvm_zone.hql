SELECT java_method('java.time.ZoneId', 'systemDefault')
