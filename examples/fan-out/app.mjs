import { App } from 'aws-cdk-lib';
import { FanOutStack } from './stack.mjs';

new FanOutStack(new App(), 'NewsFanOut');
