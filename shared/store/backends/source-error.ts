/**
 * Passes `chunks` to `write`. A back end rewords whatever its write throws as a fault of the disk or of S3, so an error
 * that came from `chunks` itself, such as a broken download, is thrown here as it was.
 */
export async function keepingSourceError(
  chunks: AsyncIterable<Buffer>,
  write: (chunks: AsyncIterable<Buffer>) => Promise<unknown>,
): Promise<void> {
  let source: { error: unknown } | undefined;
  async function* watched(): AsyncIterable<Buffer> {
    let isReading = true;
    try {
      for await (const chunk of chunks) {
        isReading = false;
        yield chunk;
        isReading = true;
      }
    } catch (error) {
      // A Node stream that is destroyed throws the writer's error in at the `yield`.
      if (isReading) source = { error };
      throw error;
    }
  }
  try {
    await write(watched());
  } catch (error) {
    throw source ? source.error : error;
  }
}
