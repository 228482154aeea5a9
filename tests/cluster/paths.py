"""A path on HDFS or S3 that tests can use like a local one. It calls Hadoop itself, never the toolkit."""

from contextlib import closing


class HadoopPath:
    def __init__(self, spark, url):
        self.spark, self.url, self.name = spark, url, url.rpartition("/")[2]
        self.java = spark._jvm.org.apache.hadoop.fs.Path(url)
        self.system = self.java.getFileSystem(spark._jsc.hadoopConfiguration())

    def __truediv__(self, name):
        return HadoopPath(self.spark, f"{self.url}/{name}")

    def __str__(self):
        return self.url

    def mkdir(self, parents, exist_ok):
        self.system.mkdirs(self.java)

    def exists(self):
        return self.system.exists(self.java)

    def is_file(self):
        return self.system.isFile(self.java)

    def iterdir(self):
        return [self / status.getPath().getName() for status in self.system.listStatus(self.java)]

    def rglob(self, _everything):
        for path in self.iterdir() if self.system.isDirectory(self.java) else ():
            yield from (path, *path.rglob("*"))

    def write_text(self, text):
        with closing(self.system.create(self.java, True)) as stream:
            stream.write(bytearray(text.encode()))

    def read_bytes(self):
        with closing(self.system.open(self.java)) as stream:
            return bytes(self.spark._jvm.org.apache.commons.io.IOUtils.toByteArray(stream))

    def read_text(self):
        return self.read_bytes().decode()

    def set_access(self, owner, group, mode):
        self.system.setOwner(self.java, owner, group)
        self.system.setPermission(self.java, self.spark._jvm.org.apache.hadoop.fs.permission.FsPermission(mode))

    def access(self):
        status = self.system.getFileStatus(self.java)
        return status.getOwner(), status.getGroup(), str(status.getPermission())
